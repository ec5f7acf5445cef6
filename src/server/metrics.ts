import { Gauge, Histogram, Registry } from "prom-client";
import { SECOND } from "../base/clock.ts";
import { OUTBOX_PREFIX } from "../delivery/delivery.ts";
import type { JobReport } from "../turn/commit.ts";
import type { Runtime } from "../gateway/runtime.ts";
import { INBOX_PREFIX } from "../inbox/job.ts";

export interface Metrics {
  registry: Registry;
  observe: (report: JobReport) => void;
}

/** In a registry of their own, so that a host's metrics and a second gateway's are left alone. */
export function createMetrics({ services, pipeline }: Runtime): Metrics {
  const registry = new Registry();
  const registers = [registry];
  const jobs = new Histogram({
    name: "hawser_job_duration_seconds",
    help: "From receiving a message or background job to storing its answer.",
    labelNames: ["kind", "outcome"],
    buckets: [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300],
    registers,
  });
  new Gauge({
    name: "hawser_turns_running",
    help: "Turns that are running on this gateway.",
    registers,
    collect() {
      this.set(pipeline.slots.running);
    },
  });
  new Gauge({
    name: "hawser_lanes",
    help: "Sessions with messages to answer (inbox), and chats with replies to send (outbox).",
    labelNames: ["queue"],
    registers,
    async collect() {
      const lanes = await services.store.lanes();
      this.set({ queue: "inbox" }, lanes.filter((lane) => lane.startsWith(INBOX_PREFIX)).length);
      this.set({ queue: "outbox" }, lanes.filter((lane) => lane.startsWith(OUTBOX_PREFIX)).length);
    },
  });
  new Gauge({
    name: "hawser_channel_up",
    help: "1 if the bot is connected, 0 if it is connecting or has failed.",
    labelNames: ["channel", "account"],
    registers,
    collect() {
      for (const { channel, accountId, state } of services.channels.all)
        this.set({ channel, account: accountId }, Number(state === "ready"));
    },
  });
  new Gauge({
    name: "process_resident_memory_bytes",
    help: "Resident memory of the process.",
    registers,
    collect() {
      this.set(process.memoryUsage.rss());
    },
  });
  return { registry, observe: ({ kind, outcome, ms }) => jobs.observe({ kind, outcome }, Math.max(0, ms) / SECOND) };
}
