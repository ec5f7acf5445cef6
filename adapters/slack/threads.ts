import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { mentions, type SlackMessage } from "./incoming.ts";
import { isBadToken, sendErrorOf } from "./web.ts";

/** `unknown`: Slack could not say just now. */
export type Ownership = "ours" | "theirs" | "unknown";

interface Root {
  text?: string;
  user?: string;
  reply_users?: string[];
}

/**
 * Tells which threads are conversations with the bot, where a reply needs no mention: those whose root mentions
 * it, or whose root or first reply it wrote. A thread that it was only called into stays its people's.
 */
export class Threads {
  readonly #known = new LRUCache<string, Ownership | Promise<Ownership>>({ max: 10_000 });

  constructor(
    private readonly client: webApi.WebClient,
    private readonly botId: string,
  ) {}

  /** A promise only while Slack is being asked. All of a thread's messages then get the same one, and keep their order. */
  ownerOf({ channel, ts, thread_ts: root = ts, text, parent_user_id }: SlackMessage): Ownership | Promise<Ownership> {
    const key = `${channel}:${root}`;
    const known = this.#known.get(key);
    if (known) return known;
    const mentioned = mentions(text, this.botId);
    if (root === ts ? mentioned : parent_user_id === this.botId) {
      this.#known.set(key, "ours");
      return "ours";
    }
    if (root === ts || mentioned) return "theirs";
    const asking = this.#ask(channel, root).then((owner) => {
      if (owner === "unknown") this.#known.delete(key);
      else this.#known.set(key, owner);
      return owner;
    });
    this.#known.set(key, asking);
    return asking;
  }

  /** For a root that was fetched anyway, so that Slack need not be asked for it again. */
  learn(channel: string, root: Root & { ts: string }): void {
    const key = `${channel}:${root.ts}`;
    if (!this.#known.has(key)) this.#known.set(key, this.#ownerBy(root));
  }

  #ownerBy({ text, user, reply_users }: Root = {}): Ownership {
    return mentions(text, this.botId) || [user, reply_users?.[0]].includes(this.botId) ? "ours" : "theirs";
  }

  async #ask(channel: string, ts: string): Promise<Ownership> {
    try {
      const [root] = (await this.client.conversations.replies({ channel, ts, limit: 1 })).messages ?? [];
      return this.#ownerBy(root);
    } catch (error) {
      return sendErrorOf(error).kind === "passing" || isBadToken(error) ? "unknown" : "theirs";
    }
  }
}
