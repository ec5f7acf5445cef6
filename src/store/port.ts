import type { Clock } from "../base/clock.ts";
import type { Logger } from "../base/log.ts";
import type { Spelling } from "../search/spellings.ts";
import type { Archive, Row, RowPatch } from "../sessions/row.ts";
import { type Entry, parseArchiveName } from "../sessions/transcript.ts";

export interface SessionChange {
  key: string;
  /** `null`: there must be no row. Otherwise the row must exist, with these values (`null`: without that field). */
  expect?: Pick<RowPatch, "sessionId" | "updatedAt" | "lastEntryId" | "stateId"> | null;
  /** Removes the row, before any `patch`. */
  remove?: boolean;
  /** Creates the row if there is none. */
  patch?: RowPatch;
  /** Replaces the key's list of earlier sessions. The list does not depend on the row. */
  archives?: Archive[];
}

/** Appending creates the transcript. Renaming replaces what has the new name. A missing one is left so. */
export type TranscriptChange =
  | { name: string; append: Entry[] }
  | { name: string; renameTo: string }
  | { name: string; erase: true };

/** A message in the inbox or a reply in the outbox. A lane is a queue, oldest first. */
export interface QueueItem<Body = unknown> {
  lane: string;
  id: string;
  body: Body;
}

/** No worker serves a lane with this prefix, so a shared store tells no gateway about it. `lanes` still lists it. */
export const STEPS_PREFIX = "steps:";

/** A small fact such as a link, a pairing or a dock. */
export interface RecordChange {
  table: string;
  id: string;
  /** `null` removes it. */
  value: unknown;
  /** It must now equal this (`null`: be absent). */
  expect?: unknown;
}

/** Applied whole or not at all: each list in order, `enqueue` before `dequeue`. All of it is plain JSON. */
export interface Change {
  /** The identity of a message. A second change with it is a duplicate for the next `SEEN_FOR_MS`. */
  once?: { id: string; at: number };
  /** The lane must hold no more than `items` beforehand. */
  atMost?: { lane: string; items: number }[];
  sessions?: SessionChange[];
  transcripts?: TranscriptChange[];
  /** An item whose id is already in its lane replaces that one and keeps its place. */
  enqueue?: QueueItem[];
  dequeue?: { lane: string; id: string }[];
  records?: RecordChange[];
}

/** Longer than any platform redelivers, shorter than the week after which Telegram may reuse an id. */
export const SEEN_FOR_MS = 48 * 60 * 60 * 1000;

/** Why a change was refused, in the order checked: its claim, `once`, `atMost`, an `expect`. */
export type Outcome = "committed" | "claim-lost" | "duplicate" | "full" | "conflict";

/** The sole right, among all gateways on a store, to work a lane, poll a bot or run maintenance. */
export interface Claim {
  /** Aborts if the claim is lost. Claims may share a signal, so remove what you add to it. */
  readonly signal: AbortSignal;
  release(): Promise<void>;
}

/** The gateway, as a store sees it. */
export interface StoreHost {
  clock: Clock;
  log: Logger;
  /** Another gateway added to this lane, or left it unclaimed with items in it. Extra calls do no harm. */
  laneChanged(lane: string): void;
  /** `records(table)` has changed, by anyone's commit. For our own, this comes before the commit resolves. */
  recordsChanged(table: string): void;
}

/**
 * Pictures and other files, by the transcript that they belong to. They are found under its name whether it is live or
 * archived, follow it through any other rename, and go when it is erased. The transcript need not exist yet.
 */
export interface StoredFiles {
  /**
   * Resolves once the bytes are durable. The same id always names the same bytes, and is stored once.
   * An id is a plain file name, such as a digest in hex.
   */
  put(transcript: string, fileId: string, bytes: Uint8Array): Promise<void>;
  get(transcript: string, fileId: string): Promise<Uint8Array | undefined>;
  ids(transcript: string): Promise<string[]>;
  /** The live names of the transcripts that have files. */
  owners(): Promise<string[]>;
}

/** Begins the name that an unsent reply's files are kept under. No transcript has such a name. */
export const REPLY_FILES_PREFIX = "reply-";

/** The name that a transcript had before it was archived. Its files are kept under this name. */
export function liveName(transcript: string): string {
  return parseArchiveName(transcript)?.transcript ?? transcript;
}

/** Holds all state. What it returns may be shared, so callers never change it. */
export interface Store {
  /** A path or an address without its password, for people to read. */
  readonly location: string;
  /** Several gateways may use it at once. */
  readonly isShared?: boolean;
  /** Without it, a file reaches the model only in its own turn. */
  readonly files?: StoredFiles;
  /** Why the store cannot save now, such as a full disk. It notices by itself when it can again. */
  readonly fault?: string;
  open(host: StoreHost): Promise<void>;
  /** Waits for commits under way, and frees its claims. Later commits reject, until it is opened again. */
  close(): Promise<void>;

  /**
   * Resolves once the change is durable and visible to reads. Commits apply in the order of the calls.
   * Rejects if the change could not be stored, with the code `bad-input` if it never can be.
   * The store may keep `change`, so it must not be altered afterwards.
   */
  commit(change: Change, claim?: Claim): Promise<Outcome>;
  /** Resolves once nothing that earlier commits removed is left in the store's own files. It may be slow. */
  purge?(): Promise<void>;
  /** Undefined while anyone holds it, this gateway included. */
  claim(name: string): Promise<Claim | undefined>;

  row(key: string): Promise<Row | undefined>;
  /**
   * Every row, in batches between which the event loop turns. It may leave out those that are not `mentioning` any of
   * these texts in their key, `label`, `origin` or `lastTo`, whatever the case and accents. With `"in-ids"`, only the
   * key and `origin.from` count.
   */
  rows(mentioning?: readonly string[], where?: "in-ids"): AsyncIterable<[key: string, row: Row][]>;
  /**
   * Speeds up lists. It gives the `total` of rows written to at `since` or later, and in any order at least the latest
   * `count` of them, ties included.
   */
  latestRows?(count: number, since: number): Promise<{ rows: [key: string, row: Row][]; total: number }>;
  archives(key: string): Promise<readonly Archive[]>;
  /** The keys that have earlier sessions. */
  archivedKeys(): Promise<string[]>;
  /** Speeds up erasing a key: the names of the transcripts in all keys' lists of earlier sessions. */
  listedArchives?(): Promise<string[]>;
  /** Read lazily, so that stopping early costs little. Nothing for a missing transcript; damaged lines are skipped. */
  entries(transcript: string, order: "oldest-first" | "newest-first"): AsyncIterable<Entry>;
  /** Speeds up `/search`: it leaves out transcripts that cannot hold all the words, and keeps the order of the rest. */
  sift?(transcripts: readonly string[], words: readonly Spelling[]): Promise<string[]>;
  /** Speeds up erasing a key: it leaves out transcripts whose JSON holds none of these ASCII texts. */
  holding?(transcripts: readonly string[], texts: readonly string[]): Promise<string[]>;
  /** The names of all transcripts, archives included. */
  transcripts(): Promise<string[]>;
  /** A snapshot. By the time it resolves, `records` shows every commit made before those items. */
  queue(lane: string): Promise<readonly QueueItem[]>;
  /** The lanes that hold items. */
  lanes(): Promise<string[]>;
  /** Held in memory, since every message consults them. */
  records(table: string): ReadonlyMap<string, unknown>;
  /** The tables that hold records. */
  recordTables(): string[];
  /** The `once` identities still remembered. */
  seen(): Promise<{ id: string; at: number }[]>;
}
