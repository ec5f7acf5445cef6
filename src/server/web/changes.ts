import { SECOND } from "../../base/clock.ts";
import type { Runtime } from "../../gateway/runtime.ts";
import { INBOX_PREFIX } from "../../inbox/job.ts";
import type { Change } from "../../store/port.ts";
import type { Run } from "../../turn/run.ts";
import { LineStream } from "../line-stream.ts";
import { HEARTBEAT_MS, type News, type Topic } from "../protocol.ts";

const TICK_MS = 60;
// PostgreSQL does not announce every commit of the other gateways.
const SHARED_STORE_MS = 2 * SECOND;
// A tab that is reloading has not gone.
const GRACE_MS = 3 * SECOND;

/**
 * Tells open pages what has changed, and they ask for what they show of it. It does nothing while no page is open.
 * Its timers are the system's: they pace input and output, which a test's clock does not move.
 */
export class Changes {
  readonly #streams = new Set<LineStream<News>>();
  readonly #topics = new Set<Topic>();
  readonly #progress = new WeakMap<Run, string>();
  #timers: NodeJS.Timeout[] = [];
  #health = "";
  #leftAt = -Infinity;

  constructor(private readonly runtime: Runtime) {}

  get isWatched(): boolean {
    return this.#streams.size > 0 || performance.now() - this.#leftAt < GRACE_MS;
  }

  watch(): Response {
    const stream = new LineStream<News>();
    if (this.#streams.size === 0) this.#start();
    this.#streams.add(stream);
    stream.ended.addEventListener("abort", () => {
      this.#streams.delete(stream);
      if (this.#streams.size === 0) this.#stop();
    });
    stream.write({ type: "changed", topics: ["everything"], now: this.runtime.services.clock.now() });
    return stream.response;
  }

  announce(topic: Topic): void {
    if (this.#streams.size > 0) this.#topics.add(topic);
  }

  close(): void {
    for (const stream of this.#streams) {
      stream.write({ type: "stopped" });
      stream.end();
    }
  }

  #start(): void {
    const { lanes, store } = this.runtime.services;
    lanes.onCommit = (change) => this.#noteCommit(change);
    this.runtime.onRecordsChanged = () => this.#topics.add("records");
    this.#timers = [setInterval(() => this.#tick(), TICK_MS), setInterval(() => this.#tell(), HEARTBEAT_MS)];
    if (store.isShared) this.#timers.push(setInterval(() => this.announce("everything"), SHARED_STORE_MS));
    for (const timer of this.#timers) timer.unref();
  }

  #stop(): void {
    this.runtime.services.lanes.onCommit = this.runtime.onRecordsChanged = undefined;
    for (const timer of this.#timers) clearInterval(timer);
    this.#leftAt = performance.now();
  }

  #noteCommit({ sessions = [], enqueue = [], dequeue = [] }: Change): void {
    for (const { key } of sessions) this.#topics.add("sessions").add(`session ${key}`);
    for (const { lane } of [...enqueue, ...dequeue]) {
      this.#topics.add("queues");
      if (lane.startsWith(INBOX_PREFIX)) this.#topics.add("sessions").add(`session ${lane.slice(INBOX_PREFIX.length)}`);
    }
  }

  /** Looks at what changes without a commit: answers that are being written, and what is failing. */
  #tick(): void {
    const { pipeline, services } = this.runtime;
    for (const run of pipeline.running) {
      const progress = `${run.steps.lines.length} ${run.agentTurn?.streamedText.length}`;
      if (this.#progress.get(run) !== progress) this.#topics.add(`talk ${run.caller.key}`);
      this.#progress.set(run, progress);
    }
    const bots = services.channels.all.map(({ state, error, isOverdue }) => [state, error, isOverdue]);
    const health = JSON.stringify([services.store.fault, bots, services.toolSource?.status()]);
    if (health !== this.#health) this.#topics.add("health");
    this.#health = health;
    if (this.#topics.size > 0) this.#tell();
  }

  #tell(): void {
    const news: News = { type: "changed", topics: [...this.#topics], now: this.runtime.services.clock.now() };
    this.#topics.clear();
    for (const stream of this.#streams) stream.write(news);
  }
}
