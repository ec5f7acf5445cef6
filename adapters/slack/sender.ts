import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import {
  type Address,
  type Attachment,
  type ChannelHost,
  type Outgoing,
  type OutgoingFile,
  SendError,
} from "../../src/channel/index.ts";
import { isBadToken, loginErrorOf, refusalOf, REQUEST_TIMEOUT_MS, sendErrorOf } from "./web.ts";

export type Destination = Omit<Address, "channel" | "accountId">;
type Piece = Pick<Outgoing, "text" | "plain">;

const FILE_ORIGINS = ["https://files.slack.com", "https://files.slack-gov.com"];

/** Writes through the Web API alone, so it works on a gateway that does not hold the socket. */
export class Sender {
  readonly #dmChannels = new LRUCache<string, string>({ max: 10_000 });
  #showsStatus = true;

  constructor(
    private readonly client: webApi.WebClient,
    private readonly request: typeof fetch,
    private readonly host: Pick<ChannelHost, "report">,
  ) {}

  noteDm(userId: string, channel: string): void {
    this.#dmChannels.set(userId, channel);
  }

  send(to: Destination, piece: Piece): Promise<string | undefined> {
    return this.#attempt(to, async (channel) => {
      const content = contentOf(piece);
      // A command can be typed where the bot is no member, even in two people's DM, so only its sender sees the answer.
      if (to.replyHandle && (to.chatType !== "direct" || channel !== to.chatId?.toUpperCase())) {
        if (await this.#respond(to.replyHandle, content)) return undefined;
        if (to.chatType !== "direct" && to.peerId) {
          await this.client.chat.postEphemeral({ channel, user: to.peerId.toUpperCase(), ...content });
          return undefined;
        }
      }
      const unfurling = { unfurl_links: false, unfurl_media: false };
      return (await this.client.chat.postMessage({ channel, thread_ts: to.threadId, ...content, ...unfurling })).ts;
    });
  }

  async edit(to: Destination, ts: string, piece: Piece): Promise<void> {
    await this.#attempt(to, (channel) => this.client.chat.update({ channel, ts, ...contentOf(piece) }));
  }

  async remove(to: Destination, ts: string): Promise<void> {
    await this.#attempt(to, (channel) =>
      this.client.chat.delete({ channel, ts }).catch((error: unknown) => {
        if (refusalOf(error) !== "message_not_found") throw error;
      }),
    );
  }

  /** Bots have no typing indicator. The nearest thing is a thread's status line, which not every app may set. */
  async typing(to: Destination): Promise<void> {
    const thread_ts = to.threadId;
    if (!thread_ts || !this.#showsStatus) return;
    await this.#attempt(to, (channel_id) =>
      this.client.assistant.threads.setStatus({ channel_id, thread_ts, status: "is typing…" }).catch((error) => {
        if (refusalOf(error) !== "missing_scope") throw error;
        this.#showsStatus = false;
      }),
    );
  }

  async sendFile(to: Destination, { name, text }: OutgoingFile): Promise<void> {
    const file = { filename: name, file: Buffer.from(text) };
    await this.#attempt(to, (channel_id) =>
      this.client.filesUploadV2(
        to.threadId ? { ...file, channel_id, thread_ts: to.threadId } : { ...file, channel_id },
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

  /** False once the URL is spent: it takes five answers in half an hour. */
  async #respond(url: string, content: object): Promise<boolean> {
    const response = await this.request(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ response_type: "ephemeral", ...content }),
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

/** Only a tag such as `<!here>` or `<@U1>` pings, and `mrkdwn: false` does not disarm one. */
function contentOf({ text, plain }: Piece): { text: string; mrkdwn: boolean; parse: "none" } {
  return { text: text.replace(/<(?=[!@])/g, "&lt;"), mrkdwn: !plain, parse: "none" };
}
