import { randomUUID } from "node:crypto";
import { newId } from "../base/ids.ts";
import type { Needs } from "../services.ts";
import { extendHistory, type History, NO_HISTORY } from "../sessions/history.ts";
import { archiveOf, listArchives, type Rollover, rolloverPatch, type RolloverReason } from "../sessions/rollover.ts";
import { type Archive, patchRow, type Row, type RowPatch, setField, type Settings } from "../sessions/row.ts";
import { type Entry, headerEntry, movedMarker, type NewEntry, transcriptName } from "../sessions/transcript.ts";
import type { Change, TranscriptChange } from "../store/port.ts";

type SessionNeeds = Needs<"store" | "clock" | "histories">;

const LONG_HISTORY = 100_000;

/** A working copy of one session. What is done to it is stored only with the commit that `changes` goes into. */
export class Session {
  /** The agent has answered without looking at the history. */
  isHistoryUnread = false;
  #storedId: string | undefined;
  readonly #row: Row;
  #history: History | undefined;
  #patch: RowPatch | undefined;
  #transcripts: TranscriptChange[] = [];
  #archives: Archive[] | undefined;
  #rollovers: Rollover[] = [];
  #detached = false;
  #expectedStateId: string | null | undefined;

  private constructor(
    private readonly services: SessionNeeds,
    readonly key: string,
    stored: Row | undefined,
  ) {
    this.#storedId = stored?.sessionId;
    this.#row = patchRow(stored, {});
    if (stored) return;
    const now = services.clock.now();
    this.update({ sessionId: randomUUID(), updatedAt: now, sessionStartedAt: now });
    this.#beginTranscript();
  }

  /** The session under `key`, or a new one. */
  static async open(services: SessionNeeds, key: string): Promise<Session> {
    const stored = await services.store.row(key);
    const session = new Session(services, key, stored);
    if (stored && stored.sessionStartedAt === undefined) {
      // Pinned now, or it would slide along with `updatedAt`.
      const startedAt = Date.parse((await session.#header(transcriptName(stored)))?.timestamp ?? "");
      session.update({ sessionStartedAt: startedAt || stored.updatedAt || services.clock.now() });
    }
    return session;
  }

  get id(): string {
    return this.#row.sessionId;
  }

  get row(): Readonly<Row> {
    return this.#row;
  }

  get isNew(): boolean {
    return this.#storedId === undefined;
  }

  /** A session has begun or ended here that the store does not know of yet. */
  get hasUnsavedStart(): boolean {
    return this.#storedId !== this.id;
  }

  update(patch: RowPatch): void {
    const changed: Record<string, unknown> = (this.#patch ??= {});
    for (const name in patch) {
      const field = name as keyof Row;
      if (setField(this.#row, field, patch[field])) changed[field] = patch[field];
    }
  }

  /** The commit conflicts unless the stored state still has the id `builtOn`. */
  setState(state: Row["state"], builtOn: string | undefined): void {
    if (!this.hasUnsavedStart) this.#expectedStateId = builtOn ?? null;
    this.update({ state, stateId: newId() });
  }

  async history(): Promise<History> {
    return (this.#history ??= await this.services.histories.of(this.#row));
  }

  async append(...bodies: NewEntry[]): Promise<void> {
    if (!(await this.history()).lastEntry) this.#beginTranscript();
    const last = this.#history!.lastEntry!;
    const timestamp = new Date(this.services.clock.now()).toISOString();
    let parentId = last.type === "session" ? null : last.id;
    this.#write(
      bodies.map((body) => {
        const entry: Entry = Object.assign({ type: body.type, id: newId(), parentId, timestamp }, body);
        // A compaction that keeps nothing names itself as the first entry kept.
        if (entry.type === "compaction") entry.firstKeptEntryId ??= entry.id;
        parentId = entry.id;
        return entry;
      }),
    );
  }

  /** Appends entries of which the first names an earlier parent, and reads the history of that branch. */
  async branch(...bodies: NewEntry[]): Promise<void> {
    await this.append(...bodies);
    const unstored = this.#transcripts.flatMap((change) => ("append" in change ? change.append : []));
    this.#history = await this.services.histories.readWith(transcriptName(this.#row), unstored);
  }

  /** Newest first. */
  async archives(): Promise<readonly Archive[]> {
    return this.#archives ?? this.services.store.archives(this.key);
  }

  /** Archives this session and begins an empty one. Without `settings` the present ones stay. */
  async rollOver(reason: RolloverReason, settings?: Settings): Promise<void> {
    if (this.isNew) return this.update(rolloverPatch(this.id, this.services.clock.now(), settings));
    await this.#replaceWith(randomUUID(), reason, settings);
    this.#beginTranscript();
  }

  /** Archives this session and continues an earlier one. False if its transcript is gone. */
  async resume(archive: Archive): Promise<boolean> {
    const history = await this.services.histories.read(archive.transcript);
    if (!history.lastEntry) return false;
    await this.#replaceWith(archive.sessionId, "resume", archive.settings);
    this.#transcripts.push({ name: archive.transcript, renameTo: transcriptName(this.#row) });
    this.#history = history;
    this.update({ label: archive.label ?? null, resumed: true, state: archive.state });
    await this.append(movedMarker(this.key));
    return true;
  }

  /** From here on nothing done to this copy is stored. */
  detach(): void {
    this.#detached = true;
  }

  /** Hands over what has been done since the last call. It conflicts if the key has passed to another session. */
  changes(): Pick<Change, "sessions" | "transcripts"> {
    if (this.#detached || !this.#patch) return {};
    this.update({ updatedAt: this.services.clock.now() });
    const expect = this.isNew ? null : { sessionId: this.#storedId, stateId: this.#expectedStateId };
    const sessions = [{ key: this.key, expect, patch: this.#patch, archives: this.#archives }];
    this.#patch = this.#archives = undefined;
    return { sessions, transcripts: this.#transcripts };
  }

  /** Call once `changes` are committed. Returns the rollovers among them. */
  committed(): Rollover[] {
    if (this.#detached) return [];
    const rollovers = this.#rollovers;
    if (this.#history && this.#transcripts.length > 0)
      this.services.histories.remember(this.#row, this.#history, this.isHistoryUnread);
    for (const { previousSessionId } of rollovers)
      if (previousSessionId !== this.id) this.services.histories.forget(previousSessionId);
    this.#storedId = this.id;
    this.#transcripts = [];
    this.#rollovers = [];
    return rollovers;
  }

  async #replaceWith(sessionId: string, reason: RolloverReason, settings: Settings | undefined): Promise<void> {
    const now = this.services.clock.now();
    const archive = archiveOf(this.#row, await this.history(), now);
    // Nobody can type /resume in a cron job's session, so its runs need no list.
    if (reason !== "cron") {
      this.#archives = listArchives([
        archive,
        ...(await this.archives()).filter((earlier) => earlier.sessionId !== sessionId),
      ]);
    }
    this.#transcripts.push({ name: transcriptName(this.#row), renameTo: archive.transcript });
    this.#rollovers.push({ key: this.key, reason, previousSessionId: this.id, sessionId });
    this.update(rolloverPatch(sessionId, now, settings));
  }

  #beginTranscript(): void {
    this.#history = NO_HISTORY;
    this.#write([headerEntry(this.id, this.key, this.services.clock.now())]);
  }

  #write(entries: Entry[]): void {
    this.#transcripts.push({ name: transcriptName(this.#row), append: entries });
    this.#history = extendHistory(this.#history!, entries);
    this.update({ lastEntryId: entries.at(-1)!.id, hasLongHistory: this.#history.length > LONG_HISTORY || null });
  }

  async #header(transcript: string): Promise<Entry | undefined> {
    for await (const entry of this.services.store.entries(transcript, "oldest-first"))
      return entry.type === "session" ? entry : undefined;
    return undefined;
  }
}
