import { Cancellation } from "../base/cancellation.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import type { Lane, LaneWorker } from "../store/lanes.ts";
import type { QueueItem } from "../store/port.ts";
import { INBOX_PREFIX, isFromChat, type Job, laneOf } from "./job.ts";
import type { Services } from "../services.ts";
import type { Pipeline, Run } from "../turn/pipeline.ts";

type Item = QueueItem<Job>;

/** Decides which of a session's jobs runs when. One runs at a time, except that a quick command may overtake a turn. */
export class Scheduler implements LaneWorker {
  constructor(
    private readonly services: Services,
    private readonly pipeline: Pipeline,
  ) {}

  serves(lane: string): boolean {
    return lane.startsWith(INBOX_PREFIX);
  }

  async work(lane: Lane): Promise<void> {
    /** The job whose turn it is, and then any that overtook it. */
    const running: Run[] = [];
    const ends = new Set<Promise<void>>();
    let ended = 0;
    let failure: { error: unknown } | undefined;

    const start = (item: Item, cancels: Item[] = []): void => {
      const run: Run = {
        lane,
        item,
        cancels,
        cancellation: new Cancellation(),
        overtakes: running[0],
        startedAt: this.services.clock.now(),
        canBeOvertaken: false,
        hasCompany: true,
        exchange: undefined,
      };
      const end = (): void => {
        running.splice(running.indexOf(run), 1);
        ends.delete(ending);
        ended++;
        lane.nudge();
      };
      running.push(run);
      const ending = this.pipeline.run(run).then(end, (error: unknown) => {
        failure = { error };
        end();
      });
      ends.add(ending);
    };

    try {
      while (!lane.isLost) {
        const endedBefore = ended;
        const items = await lane.items<Job>();
        if (failure) throw failure.error;
        // A job that ended during the read may still be listed.
        if (ended !== endedBefore) continue;
        if (items.length + running.length === 0) return;
        const strays = items.filter(({ body }) => laneOf(this.services.directory, body) !== lane.name);
        if (strays.length === 0) {
          this.#schedule(items, running, start);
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
  async #moveOn(lane: Lane, strays: Item[], running: readonly Run[]): Promise<boolean> {
    const busy = running.filter(({ item }) => strays.some(({ id }) => id === item.id));
    // Such a turn could not commit, so it had better start over now.
    for (const { item, cancellation } of busy)
      if (item.body.timing === "turn") cancellation.cancel(new Error("The session has moved."));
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

  #schedule(items: readonly Item[], running: readonly Run[], start: (item: Item, cancels?: Item[]) => void): void {
    const [current] = running;
    // What moved here was written before what came here directly.
    const inOrder = items.toSorted((a, b) => Number(b.body.moved ?? false) - Number(a.body.moved ?? false));
    const runnable = this.#runnableHere(inOrder);
    const interrupt = runnable.find(({ body }) => body.timing === "interrupt");
    const upToInterrupt = interrupt ? runnable.slice(0, runnable.indexOf(interrupt) + 1) : runnable;
    const doomed = interrupt
      ? inOrder.slice(0, inOrder.indexOf(interrupt)).filter(({ body }) => body.timing === "turn")
      : [];

    if (!current) {
      const next = upToInterrupt.find((item) => !doomed.includes(item));
      if (next) start(next, next === interrupt ? doomed : []);
    } else if (doomed.some(({ id }) => id === current.item.id)) {
      current.cancellation.cancel(new Error("The turn was interrupted."));
    } else if (running.length === 1 && current.canBeOvertaken) {
      const quick = upToInterrupt.find(({ body }) => body.timing === "immediate");
      if (quick) start(quick);
    }
  }

  /** A job waits for its own bot. While that has only just begun to connect, so do the messages behind it. */
  #runnableHere(items: readonly Item[]): Item[] {
    const { channels } = this.services;
    let isHeldUp = false;
    return items.filter(({ body }) => {
      const { origin } = body.envelope;
      if (!isFromChat(body) || channels.ready(origin, body.botId) || LOCAL_CHANNELS.includes(origin.channel)) {
        return !isHeldUp || body.timing === "immediate" || body.timing === "interrupt";
      }
      const connection = channels.get(origin);
      isHeldUp ||= connection?.state === "connecting" && !connection.isOverdue;
      return false;
    });
  }
}
