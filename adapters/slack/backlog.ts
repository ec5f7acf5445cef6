// Slack gives a channel newest first and each thread apart, so a conversation's order is known only when all is read.
// A day of it may not fit in memory. Past a limit only each message's place is kept, and it is read again in its turn.

export interface Range {
  oldest: string;
  latest?: string;
  inclusive?: boolean;
}

interface Entry<Message> {
  ts: string;
  /** Where it was read. Undefined for the channel itself. */
  thread: string | undefined;
  size: number;
  message: Message | undefined;
}

/** Of what is held from the first reading, and of each batch, in characters of JSON. */
const MAX_SIZE = 1_000_000;

/** Takes a conversation's messages in any order, and gives them back once each, in batches, oldest first. */
export class Backlog<Message extends { ts: string }> {
  readonly #entries = new Map<string, Entry<Message>>();
  #size = 0;

  constructor(private readonly read: (thread: string | undefined, range: Range) => AsyncIterable<Message>) {}

  add(message: Message, thread: string | undefined): void {
    const { ts } = message;
    if (this.#entries.has(ts)) return;
    const size = JSON.stringify(message).length;
    this.#size += size;
    this.#entries.set(ts, { ts, thread, size, message: this.#size <= MAX_SIZE ? message : undefined });
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Message[]> {
    let batch: Entry<Message>[] = [];
    let size = 0;
    for (const entry of [...this.#entries.values()].sort((a, b) => (a.ts < b.ts ? -1 : 1))) {
      batch.push(entry);
      size += entry.size;
      if (size < MAX_SIZE) continue;
      yield await this.#messagesOf(batch);
      [batch, size] = [[], 0];
    }
    if (batch.length > 0) yield await this.#messagesOf(batch);
  }

  /** One that has been deleted since the first reading is left out. */
  async #messagesOf(batch: Entry<Message>[]): Promise<Message[]> {
    const range = { oldest: batch[0]!.ts, latest: batch.at(-1)!.ts, inclusive: true };
    const readAgain = new Map<string, Message>();
    for (const thread of new Set(batch.filter(({ message }) => !message).map((entry) => entry.thread)))
      for await (const message of this.read(thread, range)) readAgain.set(message.ts, message);
    return batch.flatMap(({ ts, message }) => message ?? readAgain.get(ts) ?? []);
  }
}
