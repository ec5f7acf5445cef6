import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { DAY } from "../base/clock.ts";
import { newId } from "../base/ids.ts";
import { cut } from "../base/text.ts";
import type { Envelope, Origin, Quote } from "../channel/envelope.ts";
import { accountOf, foldAccount } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import type { Needs } from "../services.ts";
import type { RecordChange } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { bounded, fenced, MAX_EARLIER_LENGTH, shortened, withFileNames } from "./quotes.ts";

export const FORGETTINGS = "forgettings";

const DEFAULT_LIMIT = 20;
/** For all rooms together, in UTF-16 units. The rooms that have been quiet for longest are forgotten first. */
const MAX_SIZE = 8_000_000;
// What a message costs in memory beside its text.
const OVERHEAD = 150;

interface Heard {
  quote: Quote;
  at: number;
  /** The earlier parts of an album that turns out to be for the bot are part of its turn instead. */
  albumId: string | undefined;
  sender: Pick<Envelope, "senderKind" | "incomplete"> & Pick<Origin, "channel" | "peerId">;
}

/** What was said in each room since the bot was last spoken to. It is in memory only, until a mention uses it. */
export class Overheard {
  readonly #rooms = new LRUCache<string, Heard[]>({
    maxSize: MAX_SIZE,
    sizeCalculation: (heard) => heard.reduce((size, { quote }) => size + OVERHEAD + quote.text.length, OVERHEAD),
  });

  /** By group of accounts: a value that changes whenever one of them is forgotten, on any gateway. */
  readonly #forgettings: Table<string>;
  #knownForgettings: ReadonlyMap<string, string> = new Map();

  constructor(private readonly services: Needs<"directory" | "clock" | "store">) {
    this.#forgettings = new Table(services.store, FORGETTINGS);
  }

  /** For an admitted sender's message that is not meant for the bot. */
  note({ policy }: Connection, envelope: Envelope): void {
    const { directory, clock } = this.services;
    const limit = directory.roomSetting(policy, envelope, "historyLimit") ?? DEFAULT_LIMIT;
    const { origin, senderKind, senderName = "", incomplete, messageId = envelope.id } = envelope;
    const room = roomOf(envelope);
    const earlier = this.#rooms.get(room) ?? [];
    if (limit === 0 || earlier.some(({ quote }) => quote.messageId === messageId)) return;
    // A slice would keep the whole of a long message alive, so the text is copied.
    const text = structuredClone(shortened(wordsOf(envelope), MAX_EARLIER_LENGTH));
    const quote: Quote = { kind: "earlier", text, author: cut(senderName, 200) || `@${origin.peerId}`, messageId };
    const sender = { channel: origin.channel, peerId: origin.peerId, senderKind, incomplete };
    this.#rooms.set(
      room,
      [...earlier, { quote, at: envelope.sentAt ?? clock.now(), albumId: envelope.albumId, sender }].slice(-limit),
    );
  }

  /** Moves what was heard into a message that is about to be stored. `undo` is for when it was not. */
  take({ policy }: Connection, envelope: Envelope): { envelope: Envelope; undo(): void } | undefined {
    const { directory, clock } = this.services;
    const room = roomOf(envelope);
    const heard = this.#rooms.get(room);
    if (!heard) return undefined;
    this.#rooms.delete(room);
    // Someone may have been revoked since they spoke.
    const usable = heard.filter(
      ({ at, albumId, sender: { peerId, senderKind } }) =>
        clock.now() - at < DAY &&
        !(albumId && albumId === envelope.albumId) &&
        directory.admits(policy, { ...envelope, senderKind, origin: { ...envelope.origin, peerId } }),
    );
    const quotes = bounded([...usable.map(({ quote }) => quote), ...(envelope.quotes ?? [])]);
    const incomplete = envelope.incomplete || usable.some(({ sender }) => sender.incomplete) || undefined;
    return {
      envelope: quotes.length > 0 ? { ...envelope, quotes, incomplete } : envelope,
      undo: () => void this.#rooms.set(room, [...heard, ...(this.#rooms.get(room) ?? [])].slice(-heard.length)),
    };
  }

  /** Once these are committed, every gateway drops what it has heard from these accounts. */
  forget(accounts: readonly string[]): RecordChange[] {
    return [...new Set(accounts.map(groupOf))].map((group) => this.#forgettings.set(group, newId()));
  }

  dropForgotten(): void {
    const [before, now] = [this.#knownForgettings, new Map(this.#forgettings.all)];
    this.#knownForgettings = now;
    const isKept = ({ sender }: Heard): boolean => {
      const group = groupOf(accountOf(sender));
      return before.get(group) === now.get(group);
    };
    // Setting a room reorders the cache, so the rooms are listed first, quietest first.
    for (const [room, heard] of Array.from(this.#rooms.rentries() as Iterable<[string, Heard[]]>))
      this.#rooms.set(room, heard.filter(isKept));
  }
}

/** One of 4,096. It names nobody, so it may stay in the store, and few others lose their lines along with the account. */
function groupOf(account: string): string {
  return createHash("sha256").update(foldAccount(account)).digest("hex").slice(0, 3);
}

/** On Slack each message begins a thread of its own, but is read in the channel. */
function roomOf({ origin, messageId }: Envelope): string {
  const { channel, accountId, chatId, topicId = "", threadId } = origin;
  return `${channel} ${accountId} ${chatId} ${topicId} ${threadId && threadId !== messageId ? threadId : ""}`;
}

/** Files are only named. What the message replies to is left out, since its writer may not be admitted. */
function wordsOf({ text, attachments, quotes = [] }: Envelope): string {
  const forwards = fenced(quotes.filter(({ kind }) => kind === "forward"));
  return [withFileNames(text, attachments), forwards].filter(Boolean).join("\n");
}
