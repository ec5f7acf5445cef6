import { OWNER_CHAT } from "../../../adapters/local/owner.ts";
import type { WebChannel, WebChatKeeper } from "../../../adapters/local/web.ts";
import { approvalsIn } from "../../approvals/approval.ts";
import { HawserError, messageOf } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { type Button, buttonsIn, type FilePart, textIn } from "../../base/parts.ts";
import type { Outgoing, OutgoingButton, OutgoingFile } from "../../channel/adapter.ts";
import type { Address } from "../../channel/envelope.ts";
import { SendError } from "../../channel/send-error.ts";
import { parseCommand } from "../../commands/parse.ts";
import { asDeliveries, type Delivery, outboxLane } from "../../delivery/delivery.ts";
import type { Runtime } from "../../gateway/runtime.ts";
import { type Message, type ShownPart, textMessage } from "../../operator/messages.ts";
import { isPutToOwnerFromElsewhere } from "../../operator/pending.ts";
import { DEFAULT_ACCOUNT } from "../../config/bots.ts";
import { payloadFor, textOfPayload } from "../../replies/payloads.ts";
import { fileIdOf, type ReplyFile } from "../../replies/reply.ts";
import { linesOf } from "../../sessions/history.ts";
import type { Row } from "../../sessions/row.ts";
import { textOf, transcriptName } from "../../sessions/transcript.ts";
import { Session } from "../../turn/session.ts";
import { untilAnswered } from "../until-answered.ts";
import { Asides } from "./asides.ts";
import { Changes } from "./changes.ts";
import { recordedStartOf } from "./recorded.ts";

interface TypedMessage {
  id: string;
  text: string;
  /** The text is what a pressed button stands for. */
  isButton: boolean;
  uploads: ReplyFile[];
}

const NO_TAB = "no browser tab is open; open the page's link, which hawser start and hawser chat print";
const APPROVE = /^\S*approve (\w+)$/;
const LINES_COMPARED = 200;

/** The web chat is the main session's transcript. This keeps what else is said there, so that each thing shows once. */
export class WebChat implements WebChatKeeper {
  readonly changes: Changes;
  readonly asides: Asides;

  constructor(
    private readonly runtime: Runtime,
    private readonly channel: WebChannel,
  ) {
    this.changes = new Changes(runtime);
    this.asides = new Asides(runtime.services.store.files);
  }

  /** Resolves once the message is stored. The same `id` is taken only once. */
  async say({ id, text, isButton, uploads }: TypedMessage): Promise<void> {
    const { registry, services } = this.runtime;
    if (uploads.length > 0 && !services.store.files)
      throw new HawserError("bad-input", "Files cannot be sent, because this store keeps none.");
    const row = await this.#row();
    const files = await Promise.all(uploads.map((upload) => this.#store(row, upload)));
    const attachments = files.map(({ name, mimeType, bytes, fileId }) => {
      return { name, mimeType, bytes, ref: `${transcriptName(row)}/${fileId}` };
    });
    const typed = textMessage(id, "user", services.clock.now(), services.secrets.redact(text));
    typed.parts.push(...files);
    const chat = { ...OWNER_CHAT, channel: "web", accountId: DEFAULT_ACCOUNT };
    const button = isButton ? await payloadFor(services, chat, text) : undefined;
    // A button's command begins with a slash, whatever the prefixes are.
    const parsed = parseCommand(text, [...services.config.commands.prefixes, ...(button ? ["/"] : [])]);
    const isCommand = Boolean(parsed && registry.match(parsed));
    if (isCommand) await this.#keep(row, typed);
    const receipt = await this.channel.write({ id, text, button, ...(files.length > 0 && { attachments }) });
    if (isCommand || receipt === "duplicate") return;
    this.#keepUnlessRecorded(typed, text, row).catch((error: unknown) => {
      if (!services.closing.aborted) services.log.warn(`The web chat may lack a message: ${messageOf(error)}`);
    });
  }

  async keepMessage(to: Address, { text: sent, nonce, buttons = [] }: Outgoing): Promise<void> {
    const { services } = this.runtime;
    const { literal, isUnrecorded, parts: sentParts = [] } = await this.#deliveryTo(to);
    if (literal && this.#isShownAsApproval(buttonsIn(sentParts))) return;
    const row = await this.#row();
    // Buttons that have no text come under a list of themselves, for platforms that need some.
    const text = buttons.length > 0 && !textIn(sentParts).trim() ? "" : sent.trim();
    const recorded = literal || isUnrecorded ? undefined : await recordedStartOf(services, transcriptName(row), text);
    const rest = text.slice(recorded?.text.length).trim();
    const parts: ShownPart[] = rest ? [{ type: "text", text: rest }] : [];
    if (buttons.length > 0 && labelsOf(buttons) !== labelsOf(recorded?.buttons ?? []))
      parts.push({ type: "buttons", buttons: await Promise.all(buttons.map((button) => this.#button(to, button))) });
    const role = literal || (recorded && rest) ? "notice" : "assistant";
    if (parts.length > 0) await this.#keep(row, { id: nonce, role, at: services.clock.now(), parts });
  }

  async keepFile(to: Address, file: OutgoingFile): Promise<void> {
    const { filesOf } = await this.#deliveryTo(to);
    const row = await this.#row();
    // A file that is kept beside the transcript is in the history.
    if (filesOf === transcriptName(row)) return;
    const parts = [await this.#store(row, file)];
    await this.#keep(row, {
      id: file.nonce ?? newId(),
      role: "assistant",
      at: this.runtime.services.clock.now(),
      parts,
    });
  }

  async readUpload(ref: string): Promise<Response> {
    const [transcript = "", fileId = ""] = ref.split("/");
    const data = await this.runtime.services.store.files?.get(transcript, fileId);
    return data ? new Response(Buffer.from(data)) : new Response(null, { status: 404 });
  }

  close(): void {
    this.changes.close();
  }

  /** What the outbox is sending. With no tab open a dock is refused, so that its replies go where someone reads them. */
  async #deliveryTo(to: Address): Promise<Partial<Delivery>> {
    const [item] = asDeliveries(await this.runtime.services.store.queue(outboxLane({ to, botId: this.channel.botId })));
    // A dock's greeting alone is sent without the outbox.
    if (!this.changes.isWatched && (!item || item.body.fallback)) throw new SendError("final", NO_TAB);
    return item?.body ?? { literal: true };
  }

  /** A question about another session's call is shown from its approval. A copy would outlast that person's erasure. */
  #isShownAsApproval([first]: readonly Button[]): boolean {
    const { services } = this.runtime;
    const id = first && "send" in first ? APPROVE.exec(first.send)?.[1] : undefined;
    if (!id) return false;
    const approval = approvalsIn(services.store).get(id);
    return !approval || isPutToOwnerFromElsewhere(services, approval);
  }

  /** A message that was refused, cancelled or answered by middleware never enters the history. */
  async #keepUnlessRecorded(typed: Message, text: string, { sessionId }: Row): Promise<void> {
    const { services } = this.runtime;
    const storedBy = services.clock.now();
    await untilAnswered(services, this.channel, typed.id, services.closing);
    if (services.closing.aborted) return;
    const row = await services.store.row(services.directory.mainKey);
    if (row?.sessionId !== sessionId) return;
    const latest = linesOf(await services.histories.of(row)).slice(-LINES_COMPARED);
    const isRecorded = latest.some(({ message }) => {
      const { role, timestamp = 0 } = message;
      // Messages that were joined into one turn have the time of the first.
      return (
        role === "user" && timestamp <= storedBy && (timestamp >= typed.at || textOf(message).includes(`\n${text}`))
      );
    });
    if (!isRecorded) await this.#keep(row, typed);
  }

  async #button(to: Address, button: OutgoingButton): Promise<Button> {
    if ("url" in button) return button;
    return { label: button.label, send: (await textOfPayload(this.runtime.services.store, to, button.payload))! };
  }

  async #keep(row: Row, message: Message): Promise<void> {
    await this.asides.keep(transcriptName(row), message);
    this.changes.announce(`talk ${this.runtime.services.directory.mainKey}`);
  }

  async #store(row: Row, { name, mimeType, data }: ReplyFile): Promise<FilePart> {
    const { files } = this.runtime.services.store;
    if (!files) return { type: "file", name, mimeType, unread: "this store keeps no files" };
    const fileId = fileIdOf(data);
    await files.put(transcriptName(row), fileId, data);
    return { type: "file", name, mimeType, fileId, bytes: data.length };
  }

  /** The main session, which is begun if there is none: what is kept must belong to a session, to be erased with it. */
  async #row(): Promise<Row> {
    const { services } = this.runtime;
    const session = await Session.open(services, services.directory.mainKey);
    if (!session.isNew || (await services.lanes.commit(session.changes())) === "committed") return session.row;
    return this.#row();
  }
}

function labelsOf(buttons: readonly { label: string }[]): string {
  return buttons.map(({ label }) => label).join("\n");
}
