import type { Listeners } from "../base/listeners.ts";
import { removal } from "../delivery/delivery.ts";
import type { Job } from "../inbox/job.ts";
import { storeFiles, type UnstoredFiles } from "../replies/reply-files.ts";
import type { Rollover } from "../sessions/rollover.ts";
import type { Lane } from "../store/lanes.ts";
import type { Change, Outcome, QueueItem, Store } from "../store/port.ts";
import type { Session } from "./session.ts";

type Changes = Required<Pick<Change, "sessions" | "transcripts" | "enqueue" | "dequeue" | "records">>;

const noChanges = (): Changes => ({ sessions: [], transcripts: [], enqueue: [], dequeue: [], records: [] });

/** Gathers all that a job changes, so that one commit stores it or nothing does. */
export class Draft {
  /** The job as it now stands. */
  job: Job;
  session: Session | undefined;
  /** What the next commit holds, besides the session's own changes. */
  changes = noChanges();
  /** The bytes of the replies in `changes`. */
  files: UnstoredFiles[] = [];
  /** A guard refused a commit, because someone else changed the same thing first. */
  hasConflicted = false;

  constructor(
    private readonly store: Store,
    private readonly lane: Lane,
    private readonly item: QueueItem<Job>,
    private readonly rollovers: Listeners<Rollover>,
  ) {
    this.job = item.body;
  }

  /** To be stored in the job's place. */
  get jobItem(): QueueItem<Job> {
    return { ...this.item, body: this.job };
  }

  /** Drops all that is not yet committed, and all that is done to the session from now on. */
  discard(): void {
    this.changes = noChanges();
    this.files = [];
    this.session?.detach();
  }

  /** Commits. The job stays in the inbox, as it now stands. */
  save(): Promise<Outcome> {
    this.changes.enqueue.push(this.jobItem);
    return this.#commit();
  }

  /** Commits, and ends the job unless the changes store it again. */
  finish(): Promise<Outcome> {
    const { enqueue, dequeue } = this.changes;
    if (this.job.preview) enqueue.push(removal(this.job.preview));
    if (!enqueue.some(({ id }) => id === this.item.id)) dequeue.push({ lane: this.item.lane, id: this.item.id });
    return this.#commit();
  }

  async #commit(): Promise<Outcome> {
    while (this.files.length > 0) await storeFiles(this.store, this.files.shift()!);
    const { changes, session } = this;
    const own = session?.changes();
    changes.sessions.push(...(own?.sessions ?? []));
    changes.transcripts.push(...(own?.transcripts ?? []));
    this.changes = noChanges();
    const outcome = await this.lane.commit(changes);
    this.hasConflicted = outcome === "conflict";
    if (outcome === "committed") for (const rollover of session?.committed() ?? []) this.rollovers.tell(rollover);
    return outcome;
  }
}
