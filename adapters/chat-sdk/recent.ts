import { LRUCache } from "lru-cache";
import type { Quote } from "../../src/channel/index.ts";
import type { SdkMessage } from "./sdk.ts";

/**
 * The latest messages, for platforms that cannot be asked for one. They are kept in memory alone, so that nobody's
 * words are on disk outside their session.
 */
export class Recent {
  readonly #quotes = new LRUCache<string, Quote>({
    maxSize: 4_000_000,
    sizeCalculation: ({ text }) => text.length + 200,
  });
  /** By thread. WhatsApp shows typing only as an answer to a message. */
  readonly lastReceived = new LRUCache<string, SdkMessage>({ max: 1000 });

  add(threadId: string, messageId: string, said: Omit<Quote, "kind">): void {
    this.#quotes.set(`${threadId} ${messageId}`, { kind: "reply", messageId, ...said });
  }

  quoteOf(threadId: string, messageId: string): Quote | undefined {
    return this.#quotes.get(`${threadId} ${messageId}`);
  }
}
