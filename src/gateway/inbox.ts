import { Cancellation } from "../base/cancellation.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import type { Lane, LaneWorker } from "../store/lanes.ts";
import type { QueueItem } from "../store/port.ts";
import { INBOX_PREFIX, isFromChat, type Job } from "../turn/job.ts";
import type { Services } from "../turn/services.ts";
import type { Pipeline, Run } from "./pipeline.ts";

type Item = QueueItem<Job>;

/** Decides which of a session's jobs runs when. One runs at a time, except that a quick command may overtake a turn. */
export class Inbox implements LaneWorker {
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
        schedule(this.#runnableHere(items), running, start);
        if (running.length === 0) return;
        await lane.untilNudged();
      }
    } finally {
      for (const { cancellation } of running)
        cancellation.cancel(new Error("The gateway is letting go of this session."));
      if (ends.size > 0) await Promise.all(ends);
    }
  }

  /** A job waits for its own bot. While that is still connecting, so do the jobs behind it. */
  #runnableHere(items: readonly Item[]): Item[] {
    const { channels } = this.services;
    const runnable: Item[] = [];
    for (const item of items) {
      const { origin } = item.body.envelope;
      if (!isFromChat(item.body) || channels.ready(origin, item.body.botId) || LOCAL_CHANNELS.includes(origin.channel))
        runnable.push(item);
      else if (channels.get(origin)?.state === "connecting") break;
    }
    return runnable;
  }
}

function schedule(items: Item[], running: readonly Run[], start: (item: Item, cancels?: Item[]) => void): void {
  const [current] = running;
  const interruptAt = items.findIndex(({ body }) => body.timing === "interrupt");
  const upToInterrupt = interruptAt < 0 ? items : items.slice(0, interruptAt + 1);
  const doomed = interruptAt < 0 ? [] : upToInterrupt.filter(({ body }) => body.timing === "turn");

  if (!current) {
    const next = upToInterrupt.find((item) => !doomed.includes(item));
    if (next) start(next, next.body.timing === "interrupt" ? doomed : []);
  } else if (doomed.some(({ id }) => id === current.item.id)) {
    current.cancellation.cancel(new Error("The turn was interrupted."));
  } else if (running.length === 1 && current.canBeOvertaken) {
    const quick = upToInterrupt.find(({ body }) => body.timing === "immediate");
    if (quick) start(quick);
  }
}
