import { Cancellation } from "../base/cancellation.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import type { Needs } from "../services.ts";
import type { Lane, LaneWorker } from "../store/lanes.ts";
import type { QueueItem } from "../store/port.ts";
import { asJobs, INBOX_PREFIX, type Job, laneOf, needsBot } from "./job.ts";

type Item = QueueItem<Job>;

/** Why a turn's signal aborts on `/stop`, `/new` or `/reset`. */
export class Interrupted extends Error {
  override readonly name = "Interrupted";
}

/** A job that the scheduler has started, and what the job may ask of the scheduler. */
export class Assignment {
  readonly cancellation = new Cancellation();
  /** It is a turn, and has reached a part that may be slow. */
  canBeOvertaken = false;
  /** Other jobs were in the lane when it was last read. */
  hasCompany = true;
  /** When the latest command that overtook it was written. */
  overtakenAt: number | undefined;
  /** Set while it waits in `interruptEarlierTurns`. */
  onInterrupted: ((turns: Item[]) => void) | undefined;

  constructor(
    readonly lane: Lane,
    readonly item: Item,
    readonly startedAt: number,
    /** The turn that is running beside it. */
    readonly overtakes: Assignment | undefined,
    /** The lane as it was when the job started. */
    readonly waiting: readonly Item[],
  ) {}

  allowOvertaking(isAllowed: boolean): void {
    this.canBeOvertaken = isAllowed;
    if (isAllowed && this.hasCompany) this.lane.nudge();
  }

  /** Stops the running turn and lets the quick jobs before this one end. Resolves to the turns that are left to cancel. */
  interruptEarlierTurns(): Promise<Item[]> {
    const turns = new Promise<Item[]>((resolve) => (this.onInterrupted = resolve));
    this.lane.nudge();
    return this.cancellation.race(turns);
  }
}

/** Decides which of a session's jobs runs when. One runs at a time, except that a command may overtake a turn. */
export class Scheduler implements LaneWorker {
  /** Messages are still stored while the gateway closes, but wait for the next start, so that the drain can end. */
  #closingSince = Infinity;

  constructor(
    private readonly services: Needs<"clock" | "channels" | "directory" | "closing">,
    private readonly pipeline: { run(assignment: Assignment): Promise<void> },
  ) {
    services.closing.addEventListener("abort", () => (this.#closingSince = services.clock.now()));
  }

  serves(lane: string): boolean {
    return lane.startsWith(INBOX_PREFIX);
  }

  async work(lane: Lane): Promise<void> {
    /** The job whose turn it is, and then any that overtook it. */
    const running: Assignment[] = [];
    const ends = new Set<Promise<void>>();
    let ended = 0;
    let failure: { error: unknown } | undefined;

    const start = (item: Item, waiting: readonly Item[]): void => {
      const turn = running.find((other) => other.item.body.timing === "turn");
      const assignment = new Assignment(lane, item, this.services.clock.now(), turn, waiting);
      const end = (): void => {
        running.splice(running.indexOf(assignment), 1);
        ends.delete(ending);
        ended++;
        lane.nudge();
      };
      running.push(assignment);
      const ending = this.pipeline.run(assignment).then(end, (error: unknown) => {
        failure = { error };
        end();
      });
      ends.add(ending);
    };

    try {
      while (!lane.isLost) {
        const endedBefore = ended;
        const items = asJobs(await lane.items());
        if (failure) throw failure.error;
        // A job that ended during the read may still be listed.
        if (ended !== endedBefore) continue;
        if (items.length + running.length === 0) return;
        const strays = items.filter(({ body }) => laneOf(this.services.directory, body) !== lane.name);
        if (strays.length === 0) {
          const next = this.#next(items, running);
          if (next) start(next, items);
        } else if (await this.#moveOn(lane, strays, running)) {
          continue;
        }
        if (running.length === 0) return;
        running[0]!.hasCompany = items.length > 1;
        await lane.untilNudged();
      }
    } finally {
      for (const { cancellation } of running)
        cancellation.cancel(new Error("The gateway is letting go of this session."));
      if (ends.size > 0) await Promise.all(ends);
    }
  }

  /** Hands jobs to the lanes that they now belong in. False while one of them is still running. */
  async #moveOn(lane: Lane, strays: Item[], running: readonly Assignment[]): Promise<boolean> {
    const busy = running.filter(({ item }) => strays.some(({ id }) => id === item.id));
    // A turn or an interruption could not commit in this lane, so it starts again in its new one.
    for (const { item, cancellation } of busy)
      if (item.body.timing === "turn" || item.body.timing === "interrupt")
        cancellation.cancel(new Error("The session has moved."));
    if (busy.length > 0) return false;
    await lane.commit({
      enqueue: strays.map(({ id, body }) => ({
        lane: laneOf(this.services.directory, body),
        id,
        body: { ...body, moved: true },
      })),
      dequeue: strays.map(({ id }) => ({ lane: lane.name, id })),
    });
    return true;
  }

  #next(items: readonly Item[], running: readonly Assignment[]): Item | undefined {
    // What moved here was written before what came here directly.
    const inOrder = items.toSorted((a, b) => Number(b.body.moved ?? false) - Number(a.body.moved ?? false));
    const runnable = this.#runnableHere(inOrder);
    const interrupter = running.find(({ item }) => item.body.timing === "interrupt");
    if (interrupter) return makeWayFor(interrupter, inOrder, runnable, running);

    const interrupt = runnable.find(({ body }) => body.timing === "interrupt");
    const candidates = interrupt ? runnable.slice(0, runnable.indexOf(interrupt) + 1) : runnable;
    const quick = candidates.find(({ body }) => body.timing === "immediate");
    const [current] = running;
    if (!current) return interrupt && candidates[0]!.body.timing === "turn" ? (quick ?? interrupt) : candidates[0];
    if (current.item.body.timing !== "turn") return undefined;
    if (quick && running.length === 1 && current.canBeOvertaken) return quick;
    return interrupt;
  }

  /** A job waits for its own bot. While that has only just begun to connect, so do the messages behind it. */
  #runnableHere(items: readonly Item[]): Item[] {
    const { channels } = this.services;
    let isHeldUp = false;
    return items.filter(({ body }) => {
      if (body.receivedAt > this.#closingSince && !body.edit) return false;
      const { origin } = body.envelope;
      if (!needsBot(body) || channels.ready(origin, body.botId) || LOCAL_CHANNELS.includes(origin.channel)) {
        return !isHeldUp || body.timing === "immediate" || body.timing === "interrupt";
      }
      const connection = channels.get(origin);
      isHeldUp ||= connection?.state === "connecting" && !connection.isOverdue;
      return false;
    });
  }
}

/**
 * An interrupting job starts beside the turn and stops nothing at first, since middleware may yet refuse it. Once it
 * asks, the turn is stopped and the quick jobs before it run. Returns the next of those.
 */
function makeWayFor(
  interrupter: Assignment,
  inOrder: readonly Item[],
  runnable: readonly Item[],
  running: readonly Assignment[],
): Item | undefined {
  if (!interrupter.onInterrupted) return undefined;
  const earlier = inOrder.slice(
    0,
    inOrder.findIndex(({ id }) => id === interrupter.item.id),
  );
  const turns = earlier.filter(({ body }) => body.timing === "turn");
  for (const { item, cancellation } of running)
    if (turns.some(({ id }) => id === item.id)) cancellation.cancel(new Interrupted("The turn was interrupted."));
  if (running.length > 1) return undefined;
  const quick = earlier.find((item) => ["queued", "immediate"].includes(item.body.timing) && runnable.includes(item));
  if (quick) return quick;
  interrupter.onInterrupted(turns);
  interrupter.onInterrupted = undefined;
  return undefined;
}
