import {
  type APIChannel,
  type APIMessage,
  MessageFlags,
  type RawFile,
  type REST,
  RESTJSONErrorCodes,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import {
  type Address,
  type ChannelHost,
  type Outgoing,
  type OutgoingFile,
  SendError,
} from "../../src/channel/index.ts";
import { Budget, budgetsByChat } from "../shared/budget.ts";
import { shownName } from "../shared/file-name.ts";
import { UPLOAD_TIME_LIMIT_MS } from "../shared/uploads.ts";
import { componentsOf } from "./buttons.ts";
import type { Placeholders } from "./placeholders.ts";
import { hasCode, hasStatus, sendErrorOf, singleAttemptRest, WRONG_TOKEN } from "./rest.ts";

export type Destination = Omit<Address, "channel" | "accountId">;

/** What every server and DM takes. */
export const MAX_FILE_BYTES = 10 * 2 ** 20;

// Given with every write: an edit parses mentions afresh, and a host's defaults are not ours to change.
const QUIET = { allowed_mentions: { parse: [] }, flags: MessageFlags.SuppressEmbeds };

/** Writes through REST alone, so it works on a gateway that does not hold the socket. */
export class Sender {
  readonly #dmChannels = new LRUCache<string, string>({ max: 10_000 });
  // Previews get under half of Discord's limits: 50 requests a second, and five writes in five seconds to a channel.
  readonly #previews: Budget;
  readonly #previewsIn: (chatId: string) => Budget;
  #uploadRest: REST | undefined;

  constructor(
    private readonly rest: REST,
    private readonly token: string,
    private readonly placeholders: Placeholders,
    private readonly host: Pick<ChannelHost, "report" | "clock">,
  ) {
    this.#previews = new Budget(host.clock, 600, 10);
    this.#previewsIn = budgetsByChat(host.clock, 24, 2);
  }

  /** Discord has no switch for markup: `plain` text comes already escaped by the format. */
  async send(to: Destination, { text, nonce, preview, buttons }: Omit<Outgoing, "plain">): Promise<string> {
    if (preview) this.#spendOnPreview(to);
    return this.#post(to, nonce, { content: text, components: buttons && componentsOf(buttons) });
  }

  async sendFile(to: Destination, file: OutgoingFile): Promise<void> {
    await this.#post(to, file.nonce, {}, [{ name: shownName(file), data: file.data, contentType: file.mimeType }]);
  }

  async edit(to: Destination, messageId: string, { text, preview, buttons }: Outgoing): Promise<void> {
    if (preview) this.#spendOnPreview(to);
    const body = { content: text, components: buttons && componentsOf(buttons), ...QUIET };
    await this.#attempt(to, (channelId) => this.rest.patch(Routes.channelMessage(channelId, messageId), { body }));
  }

  async remove(to: Destination, messageId: string): Promise<void> {
    await this.#attempt(to, (channelId) =>
      this.rest.delete(Routes.channelMessage(channelId, messageId)).catch((error: unknown) => {
        if (!hasCode(error, RESTJSONErrorCodes.UnknownMessage)) throw error;
      }),
    );
  }

  async typing(to: Destination): Promise<void> {
    Budget.spend(this.#previews);
    await this.#attempt(to, (channelId) => this.rest.post(Routes.channelTyping(channelId)));
  }

  #spendOnPreview({ chatId, peerId = "" }: Destination): void {
    Budget.spend(this.#previews, this.#previewsIn(chatId ?? peerId));
  }

  #post(to: Destination, nonce: string | undefined, fields: object, files?: RawFile[]): Promise<string> {
    return this.#attempt(to, async (channelId) => {
      const body = { ...fields, ...QUIET };
      const filled = to.replyHandle && (await this.placeholders.fill(to.replyHandle, nonce ?? "file", { body, files }));
      if (filled) return filled;
      const whispered =
        to.isPrivate && to.replyHandle && (await this.placeholders.followPrivately(to.replyHandle, body, files));
      if (whispered) return whispered;
      if (to.isConfidential) throw new SendError("final", "Discord answers privately only to a recent interaction");
      const post = async (extras?: object): Promise<string> => {
        const request = { body: { ...body, ...extras, ...(nonce && { nonce, enforce_nonce: true }) }, files };
        const rest = files ? this.#uploader() : this.rest;
        return ((await rest.post(Routes.channelMessages(channelId), request)) as APIMessage).id;
      };
      if (!to.replyTo || files) return post();
      return post({ message_reference: { message_id: to.replyTo, fail_if_not_exists: false } }).catch(
        (error: unknown) => {
          if (!hasCode(error, RESTJSONErrorCodes.CannotReplyWithoutPermissionToReadMessageHistory)) throw error;
          return post();
        },
      );
    });
  }

  /** The SDK has one time limit for each client, and forgets its token after a 401. */
  #uploader(): REST {
    this.#uploadRest ??= singleAttemptRest(this.token, { ...this.rest.options, timeout: UPLOAD_TIME_LIMIT_MS });
    return this.#uploadRest.setToken(this.token);
  }

  async #attempt<Result>(to: Destination, request: (channelId: string) => Promise<Result>): Promise<Result> {
    try {
      const result = await request(to.threadId ?? to.chatId ?? (await this.#openDm(to.peerId)));
      this.host.report("sending");
      return result;
    } catch (error) {
      if (hasStatus(error, 401)) {
        this.host.report("sending", new Error(WRONG_TOKEN));
        // After a 401 the SDK forgets the token, and would hide the cause of every later failure.
        this.rest.setToken(this.token);
      }
      throw sendErrorOf(error);
    }
  }

  async #openDm(userId: string | undefined): Promise<string> {
    if (!userId) throw new SendError("final", "The address names neither a Discord user nor a channel");
    const known = this.#dmChannels.get(userId);
    if (known) return known;
    const { id } = (await this.rest.post(Routes.userChannels(), { body: { recipient_id: userId } })) as APIChannel;
    this.#dmChannels.set(userId, id);
    return id;
  }
}
