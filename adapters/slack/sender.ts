import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import {
  adapterWords,
  type Address,
  type Attachment,
  type ChannelHost,
  type OutgoingFile,
  SendError,
} from "../../src/channel/index.ts";
import { shownName } from "../shared/file-name.ts";
import { asMrkdwn, inBestMarkup, type Piece } from "./markdown.ts";
import { Previews } from "./previews.ts";
import { isBadToken, loginErrorOf, refusalOf, REQUEST_TIMEOUT_MS, sendErrorOf } from "./web.ts";

export type Destination = Omit<Address, "channel" | "accountId">;

export const MAX_FILE_BYTES = 1_000_000_000;
const FILE_ORIGINS = ["https://files.slack.com", "https://files.slack-gov.com"];

/** Writes through the Web API alone, so it works on a gateway that does not hold the socket. */
export class Sender {
  readonly #dmChannels = new LRUCache<string, string>({ max: 10_000 });
  readonly #previews: Previews;
  #showsStatus = true;

  constructor(
    private readonly client: webApi.WebClient,
    private readonly uploader: webApi.WebClient,
    private readonly request: typeof fetch,
    private readonly host: Pick<ChannelHost, "report" | "clock" | "say">,
    teamId?: string,
  ) {
    this.#previews = new Previews(client, teamId, host.clock);
  }

  noteDm(userId: string, channel: string): void {
    this.#dmChannels.set(userId, channel);
  }

  send(to: Destination, piece: Piece): Promise<string | undefined> {
    return this.#attempt(to, async (channel) => {
      // A command can be typed where the bot is no member, even in two people's DM, so only its sender sees the answer.
      const isElsewhere = to.chatType !== "direct" || channel !== to.chatId?.toUpperCase();
      if (to.replyHandle && isElsewhere && (await this.#respond(to.replyHandle, asMrkdwn(piece)))) return undefined;
      if (isForOneMember(to)) {
        const thread_ts = (await this.#hasReplies(channel, to)) ? to.threadId : undefined;
        await this.client.chat.postEphemeral({
          channel,
          thread_ts,
          user: to.peerId!.toUpperCase(),
          ...asMrkdwn(piece),
        });
        return undefined;
      }
      const stream = piece.preview && (await this.#previews.begin(channel, to, piece));
      if (stream) return stream;
      const place = { channel, thread_ts: to.threadId, unfurl_links: false, unfurl_media: false };
      return (await inBestMarkup(piece, (body) => this.client.chat.postMessage({ ...place, ...body }))).ts;
    });
  }

  async edit(to: Destination, ts: string, piece: Piece): Promise<void> {
    await this.#attempt(to, (channel) =>
      this.#previews[piece.preview ? "extend" : "finish"]({ channel, ts }, piece, () =>
        inBestMarkup(piece, (body) => this.client.chat.update({ channel, ts, ...body })),
      ),
    );
  }

  async remove(to: Destination, ts: string): Promise<void> {
    await this.#attempt(to, async (channel) => {
      await this.#previews.abandon({ channel, ts });
      await this.client.chat.delete({ channel, ts }).catch((error: unknown) => {
        if (refusalOf(error) !== "message_not_found") throw error;
      });
    });
  }

  /** After its stop button is pressed, a thread shows as working until the app says otherwise. */
  async showIdle(channel_id: string, thread_ts: string | undefined): Promise<void> {
    await this.client.agents.sessions.setStatus({ channel_id, thread_ts, status: "active" });
  }

  /** Bots have no typing indicator. The nearest thing is a thread's status line, which not every app may set. */
  async typing(to: Destination): Promise<void> {
    const thread_ts = to.threadId;
    if (!thread_ts || !this.#showsStatus) return;
    const status = await this.host.say(adapterWords("typing"), to);
    await this.#attempt(to, (channel_id) =>
      this.client.assistant.threads.setStatus({ channel_id, thread_ts, status }).catch((error) => {
        if (refusalOf(error) !== "missing_scope") throw error;
        this.#showsStatus = false;
      }),
    );
  }

  async sendFile(to: Destination, outgoing: OutgoingFile): Promise<void> {
    const file = { filename: shownName(outgoing), file: Buffer.from(outgoing.data) };
    // Everyone in a room sees its files, so one that is for a single member goes to their DM.
    const place: Destination = isForOneMember(to) ? { chatType: "direct", peerId: to.peerId } : to;
    await this.#attempt(place, (channel_id) =>
      this.uploader.filesUploadV2(
        place.threadId ? { ...file, channel_id, thread_ts: place.threadId } : { ...file, channel_id },
      ),
    );
  }

  async download({ ref, name, mimeType }: Attachment, signal: AbortSignal): Promise<Response> {
    // A file shared from another service has that service's address, which must not see the token.
    const trusted = [...FILE_ORIGINS, new URL(this.client.slackApiUrl).origin];
    if (!URL.canParse(ref) || !trusted.includes(new URL(ref).origin)) throw new Error(`${name} is not kept on Slack`);
    const response = await this.request(ref, { signal, headers: { authorization: `Bearer ${this.client.token}` } });
    if (response.headers.get("content-type")?.startsWith("text/html") && mimeType !== "text/html") {
      await response.body?.cancel();
      throw new Error(`Slack sent its sign-in page in place of ${name}: the app needs the files:read scope`);
    }
    return response;
  }

  /** Slack does not show a private message in a thread that has no replies yet. In the channel it always does. */
  async #hasReplies(channel: string, { threadId: ts, replyTo }: Destination): Promise<boolean> {
    if (!ts) return false;
    if (replyTo) return replyTo !== ts;
    const thread = await this.client.conversations.replies({ channel, ts, limit: 1 }).catch(() => undefined);
    return Boolean(thread?.messages?.[0]?.reply_count);
  }

  /** False once the URL is spent: it takes five answers in half an hour. */
  async #respond(url: string, content: object): Promise<boolean> {
    const response = await this.request(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      // By default, the answer to a press would take the place of the message that has the button.
      body: JSON.stringify({ response_type: "ephemeral", replace_original: false, ...content }),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const answer = await response.text();
    if (response.ok) return true;
    if (/(?:used|expired)_url/.test(answer) || (response.status < 500 && response.status !== 429)) return false;
    const retryAfterMs = Number(response.headers.get("retry-after")) * 1000 || undefined;
    throw new SendError("passing", `Slack failed: status ${response.status}`, retryAfterMs);
  }

  async #attempt<Result>(to: Destination, call: (channel: string) => Promise<Result>): Promise<Result> {
    try {
      const result = await call(await this.#channelOf(to));
      this.host.report("sending");
      return result;
    } catch (error) {
      if (!isBadToken(error)) throw sendErrorOf(error);
      // A refused token says nothing about the chat, so the reply is kept for a token that works.
      const fault = loginErrorOf(error, "botToken");
      this.host.report("sending", fault);
      throw new SendError("passing", fault.message);
    }
  }

  /** A DM goes by its person: the `chatId` of a command may be their DM with someone else. */
  async #channelOf({ chatType, peerId, chatId }: Destination): Promise<string> {
    const id = (chatType === "direct" ? (peerId ?? chatId) : chatId)?.toUpperCase();
    if (!id) throw new SendError("final", "The address names neither a Slack user nor a channel");
    if (chatType !== "direct" || id.startsWith("D")) return id;
    const channel = this.#dmChannels.get(id) ?? (await this.client.conversations.open({ users: id })).channel?.id;
    if (!channel) throw new SendError("final", `Slack opened no DM with ${id}`);
    this.noteDm(id, channel);
    return channel;
  }
}

function isForOneMember({ chatType, peerId, replyHandle, isPrivate }: Destination): boolean {
  return chatType !== "direct" && Boolean(peerId && (replyHandle || isPrivate));
}
