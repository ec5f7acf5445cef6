import type { Change, TranscriptChange } from "../port.ts";
import type { State } from "../state.ts";
import { storableJson, unstorable } from "../unstorable.ts";
import type { Attachments } from "./attachments.ts";
import type { Contents } from "./contents.ts";
import type { StoredChange } from "./frames.ts";
import { TranscriptPlan } from "./transcript-plan.ts";

const FULL_AT_CHARACTERS = 1024 * 1024;
/** At three bytes a character, a line of the journal or the snapshot still fits the longest string that V8 can read. */
const MAX_CHANGE_CHARACTERS = 160_000_000;

/** Changes that share one line of the journal and one sync. None of them shows in the state until that is done. */
export class Batch {
  readonly changes: StoredChange[] = [];
  /** The renames and erasures that take a transcript away from its files. */
  readonly fileMoves: TranscriptChange[] = [];
  readonly #state: State;
  readonly #attachments: Attachments;
  readonly #plan: TranscriptPlan;
  #json = "";
  readonly #onceIds = new Set<string>();
  readonly #rowKeys = new Set<string>();
  readonly #recordIds = new Set<string>();
  /** For each lane touched, the most that it can have grown. */
  readonly #growth = new Map<string, number>();

  constructor({ state, folder, transcripts, attachments }: Contents) {
    this.#state = state;
    this.#attachments = attachments;
    this.#plan = new TranscriptPlan(folder, transcripts);
  }

  get json(): string {
    return `[${this.#json}]`;
  }

  /** False if the batch is full, or if one of the change's guards depends on what is in it. */
  hasRoomFor({ once, atMost, sessions, records }: Change): boolean {
    return !(
      this.#json.length > FULL_AT_CHARACTERS ||
      (once && this.#onceIds.has(once.id)) ||
      atMost?.some(({ lane, items }) => this.#mayExceed(lane, items)) ||
      sessions?.some(({ key, expect }) => expect !== undefined && this.#rowKeys.has(key)) ||
      records?.some(({ id, expect }) => expect !== undefined && this.#recordIds.has(id))
    );
  }

  /** If this throws, the change is not in the batch and no other may be added. */
  add(change: Change): void {
    const { once, sessions, transcripts, enqueue, dequeue, records } = change;
    if (once) this.#onceIds.add(once.id);
    if (sessions) for (const { key } of sessions) this.#rowKeys.add(key);
    if (records) for (const { id } of records) this.#recordIds.add(id);
    if (enqueue) for (const { lane } of enqueue) this.#grow(lane, 1);
    if (dequeue) for (const { lane } of dequeue) this.#grow(lane, 0);
    const edits = transcripts && this.#plan.resolve(transcripts);
    const fileMoves = transcripts ? this.#attachments.affectedBy(transcripts) : [];
    const dropFiles = fileMoves.length > 0 ? fileMoves.map(({ name }) => name) : undefined;
    const stored = { once, sessions, transcripts: edits, dropFiles, enqueue, dequeue, records };
    const json = storableJson(stored);
    if (json.length > MAX_CHANGE_CHARACTERS) {
      throw unstorable(`it has ${json.length} characters, and the limit is ${MAX_CHANGE_CHARACTERS}`);
    }
    this.#json += (this.#json && ",") + json;
    this.changes.push(stored);
    for (const move of fileMoves) this.fileMoves.push(move);
  }

  #grow(lane: string, items: number): void {
    this.#growth.set(lane, (this.#growth.get(lane) ?? 0) + items);
  }

  #mayExceed(lane: string, items: number): boolean {
    const growth = this.#growth.get(lane);
    return growth !== undefined && this.#state.queue(lane).length + growth > items;
  }
}
