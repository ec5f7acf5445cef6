// Reads what was said before: a thread's earlier messages, and what the bot missed.
import type { webApi } from "@slack/bolt";
import { type Address, type Clock, type Envelope, pause, type Quote } from "../../src/channel/index.ts";
import { Budget } from "../shared/budget.ts";
import { Backlog, type Range } from "./backlog.ts";
import { filesOf, type People, shownText } from "./content.ts";
import type { SlackMessage } from "./incoming.ts";
import type { Threads } from "./threads.ts";
import { sendErrorOf } from "./web.ts";

type Stored = Omit<SlackMessage, "type" | "channel"> & {
  reply_count?: number;
  reply_users?: string[];
  latest_reply?: string;
  username?: string;
  bot_profile?: { name?: string };
};

interface Page {
  messages?: unknown[];
  response_metadata?: { next_cursor?: string };
}

const PAGE = 200;
const THREAD_MESSAGES = 50;
// Slack gives a thread oldest first, so its end is reached only through all its pages.
const MAX_THREAD_PAGES = 10;
const DAY_MS = 24 * 3_600_000;

export class History {
  // Each method allows 50 calls a minute. Live messages need some of those that read threads, and answers open DMs.
  readonly #channelReads: Budget;
  readonly #threadReads: Budget;
  readonly #dmOpenings: Budget;

  constructor(
    private readonly client: webApi.WebClient,
    private readonly people: People,
    private readonly threads: Threads,
    private readonly clock: Clock,
  ) {
    this.#channelReads = new Budget(clock, 40, 10);
    this.#threadReads = new Budget(clock, 25, 10);
    this.#dmOpenings = new Budget(clock, 35, 10);
  }

  /** The thread's root, and its latest replies before this message. */
  async thread({ origin: { chatId: channel, threadId }, messageId: latest }: Envelope): Promise<Quote[]> {
    const ts = threadId!;
    const read = (cursor?: string): Promise<Page> =>
      this.client.conversations.replies({ channel, ts, latest, cursor, limit: PAGE });
    let root: Stored | undefined;
    const replies: Stored[] = [];
    for await (const message of eachMessage(read, MAX_THREAD_PAGES)) {
      if (message.ts === ts) root = message;
      else if (message.ts !== latest) replies.push(message);
      if (replies.length > THREAD_MESSAGES) replies.shift();
    }
    return [
      ...(root ? [this.#asQuote("reply", root)] : []),
      ...replies.map((reply) => this.#asQuote("earlier", reply)),
    ];
  }

  /** Nothing for a chat in Slack's pane for agents, whose root is only a placeholder. */
  async root(channel: string, ts: string): Promise<Quote | undefined> {
    const [root] = ((await this.client.conversations.replies({ channel, ts, limit: 1 })).messages ?? []) as Stored[];
    return root && root.subtype !== "assistant_app_thread" ? this.#asQuote("reply", root) : undefined;
  }

  /** Takes one read of a thread from the share that catching up has. */
  waitToReadThread(signal: AbortSignal): Promise<void> {
    return this.#threadReads.turn(signal);
  }

  /** What was written after `since`, in batches, oldest first: in a thread, or in a channel or DM and its recent threads. */
  async *after(to: Address, since: number, signal: AbortSignal): AsyncIterable<SlackMessage[]> {
    const channel = to.chatType === "direct" ? await this.#dmWith(to.peerId!, signal) : to.chatId!.toUpperCase();
    const { conversations } = this.client;
    const read = (ts: string | undefined, range: Range): AsyncIterable<Stored> =>
      eachMessage((cursor) => {
        const page = { channel, ...range, cursor, limit: PAGE };
        return ts
          ? this.#paced(this.#threadReads, signal, () => conversations.replies({ ...page, ts }))
          : this.#paced(this.#channelReads, signal, () => conversations.history(page));
      });

    const oldest = (since / 1000).toFixed(6);
    const backlog = new Backlog<Stored>(read);
    const threads = [to.threadId];
    for (const thread of threads) {
      // A reply is not in its channel's history, but its root says when the last one came.
      for await (const message of read(thread, { oldest: thread ? oldest : ((since - DAY_MS) / 1000).toFixed(6) })) {
        const { ts, reply_count, latest_reply } = message;
        if (!thread && (latest_reply ? latest_reply > oldest : reply_count)) threads.push(ts);
        if (reply_count) this.threads.learn(channel, message);
        if (ts > oldest) backlog.add(message, thread);
      }
    }

    for await (const batch of backlog)
      yield batch.map(({ thread_ts, ...message }) => ({
        ...message,
        type: "message",
        channel,
        // As its own event would have been: a root has no thread yet, and nothing is edited yet.
        thread_ts: thread_ts === message.ts ? undefined : thread_ts,
        edited: undefined,
      }));
  }

  async #dmWith(userId: string, signal: AbortSignal): Promise<string> {
    const users = userId.toUpperCase();
    const { channel } = await this.#paced(this.#dmOpenings, signal, () => this.client.conversations.open({ users }));
    return channel!.id!;
  }

  /** It waits out a 429 itself, so that the pages before are not read again. */
  async #paced<Result>(budget: Budget, signal: AbortSignal, request: () => Promise<Result>): Promise<Result> {
    for (;;) {
      await budget.turn(signal);
      try {
        return await request();
      } catch (cause) {
        const error = sendErrorOf(cause);
        if (!error.retryAfterMs) throw error;
        await pause(this.clock, error.retryAfterMs, signal);
      }
    }
  }

  #asQuote(kind: Quote["kind"], message: Stored): Quote {
    const { user, username, bot_profile, ts } = message;
    return {
      kind,
      text: shownText(message, this.people),
      author: username ?? bot_profile?.name ?? (user && (this.people.nameOf(user) ?? `@${user}`)),
      isOwn: user === this.people.botId || undefined,
      messageId: ts,
      attachments: filesOf(message),
    };
  }
}

async function* eachMessage(read: (cursor?: string) => Promise<Page>, maxPages = Infinity): AsyncIterable<Stored> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield* (page.messages ?? []) as Stored[];
    cursor = page.response_metadata?.next_cursor;
  } while (cursor && --maxPages > 0);
}
