import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { type Clock, SendError } from "../../src/channel/index.ts";
import { Budget, budgetsByChat } from "../shared/budget.ts";
import { type Piece, silenced } from "./markdown.ts";
import { refusalOf, sendErrorOf } from "./web.ts";

interface Message {
  channel: string;
  ts: string;
}

/** What a sign at the end means depends on what follows it, and nothing can be taken back from a stream. */
const UNSETTLED_END = /[^\p{L}\p{N}。，！？]{1,20}$/u;
/** No answer begins with it. */
const UNKNOWN = "\0";
const ALREADY_STOPPED = new Set(["message_not_in_streaming_state", "stopped_by_user"]);

/**
 * Answers that are still being written: a stream in a thread, and elsewhere a message that is edited. Slack's limits are
 * for the whole workspace, so all previews share a budget for each, which leaves room to finish the answers.
 */
export class Previews {
  /** By channel and `ts`: the Markdown that each open stream holds. */
  readonly #streams = new LRUCache<string, string>({ max: 1000 });
  readonly #starts: Budget;
  readonly #appends: Budget;
  readonly #updates: Budget;
  readonly #postsIn: (channel: string) => Budget;

  constructor(
    private readonly client: webApi.WebClient,
    private readonly teamId: string | undefined,
    clock: Clock,
  ) {
    // In a minute Slack allows 20 starts and stops, 100 appends, 50 updates, and about 60 posts to a channel.
    this.#starts = new Budget(clock, 8, 8);
    this.#appends = new Budget(clock, 70, 20);
    this.#updates = new Budget(clock, 20, 10);
    this.#postsIn = budgetsByChat(clock, 20, 2);
  }

  /** The `ts` of a new stream, or nothing if the preview is to be posted. It throws if there is no budget for either. */
  async begin(
    channel: string,
    { threadId, peerId }: { threadId?: string; peerId?: string },
    { markdown }: Piece,
  ): Promise<string | undefined> {
    const text = settled(markdown);
    if (threadId && text) {
      try {
        Budget.spend(this.#starts);
        const recipient = { recipient_team_id: this.teamId, recipient_user_id: peerId?.toUpperCase() };
        const { ts } = await this.client.chat.startStream({
          channel,
          thread_ts: threadId,
          markdown_text: text,
          ...recipient,
        });
        if (ts) this.#streams.set(channel + ts, text);
        if (ts) return ts;
      } catch (error) {
        // After a time-out or a 5xx the stream may exist, and a second preview would stand beside it.
        const { kind, retryAfterMs } = sendErrorOf(error);
        if (kind === "passing" && !retryAfterMs) throw error;
      }
    }
    // The update that will finish it is paid for now.
    Budget.spend(this.#updates, this.#postsIn(channel));
    return undefined;
  }

  /** Shows more of the answer. `update` writes the whole piece over the message. */
  async extend(message: Message, piece: Piece, update: () => Promise<unknown>): Promise<unknown> {
    const key = message.channel + message.ts;
    const shown = this.#streams.get(key);
    if (shown === undefined) {
      Budget.spend(this.#updates);
      return update();
    }
    const text = settled(piece.markdown);
    if (!text.startsWith(shown) || text === shown) return;
    Budget.spend(this.#appends);
    // If the outcome stays unknown, nothing more is added and the answer is written whole.
    this.#streams.set(key, UNKNOWN);
    await this.client.chat.appendStream({ ...message, markdown_text: text.slice(shown.length) });
    this.#streams.set(key, text);
  }

  /** Makes a preview the answer. If Slack asks to wait, the preview is deleted and the answer is to be posted instead. */
  async finish(message: Message, piece: Piece, update: () => Promise<unknown>): Promise<void> {
    try {
      if (await this.#stopWith(message, piece)) return;
      await update().catch(async (error: unknown) => {
        // The stream was begun before a restart, or by another gateway.
        if (refusalOf(error) !== "streaming_state_conflict") throw error;
        await this.#stop(message);
        await update();
      });
    } catch (error) {
      if (!sendErrorOf(error).retryAfterMs) throw error;
      await this.client.chat.delete(message);
      throw new SendError("final", "Slack allows no more edits for now");
    }
  }

  /** For a preview that is about to be deleted. Stopping its stream also ends the thread's "working" state. */
  async abandon(message: Message): Promise<void> {
    if (this.#streams.delete(message.channel + message.ts)) await this.#stop(message).catch(() => {});
  }

  /** True if the stream now holds the whole piece. */
  async #stopWith(message: Message, { markdown = "", buttons }: Piece): Promise<boolean> {
    const key = message.channel + message.ts;
    const shown = this.#streams.get(key);
    if (shown === undefined) return false;
    this.#streams.delete(key);
    const text = silenced(markdown);
    const isWhole = text.startsWith(shown) && !buttons;
    return (await this.#stop(message, isWhole ? text.slice(shown.length) : "")) && isWhole;
  }

  async #stop(message: Message, rest = ""): Promise<boolean> {
    try {
      await this.client.chat.stopStream({ ...message, markdown_text: rest || undefined });
      return true;
    } catch (error) {
      if (ALREADY_STOPPED.has(refusalOf(error) ?? "")) return false;
      throw error;
    }
  }
}

function settled(markdown = ""): string {
  return silenced(markdown).replace(UNSETTLED_END, "");
}
