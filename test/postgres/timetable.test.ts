import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import type { ConfigInput } from "../../src/config/schema.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { startChat } from "../support/dialogue.ts";
import { range } from "../support/lists.ts";
import { eventually } from "../support/waiting.ts";
import { serverUrl } from "./support.ts";

async function gateways(count: number, config: ConfigInput) {
  const [agentId, clock] = [randomUUID(), new FakeClock()];
  const chats = await Promise.all(
    range(count).map(() => startChat(config, { clock, store: postgresStore({ url: serverUrl, agentId }) })),
  );
  const runs = () => chats.flatMap(({ turns }) => turns.map(({ kind, text }) => (kind === "cron" ? text : kind)));
  return {
    chats,
    runs,
    /** Moves the clock, and waits until this many runs have been made in all and have ended. */
    pass: async (time: string, total: number) => {
      await clock.advance(time);
      await eventually(() => expect(runs().length).toBeGreaterThanOrEqual(total));
      await eventually(async () => expect(await chats.at(-1)!.store.lanes()).toEqual([]));
    },
  };
}

describe.skipIf(!serverUrl)("cron jobs and heartbeats on PostgreSQL", () => {
  test("2,000 jobs all fire", async () => {
    const jobs = range(2000).map((n) => ({ id: `job-${n}`, schedule: "1 12 * * *", message: `${n}` }));
    const { chats, runs, pass } = await gateways(1, { cron: { jobs } });
    await eventually(() => expect(chats[0]!.store.records("timetable").size).toBe(2000));
    await pass("1m", 2000);
    expect(runs().sort()).toEqual(jobs.map(({ message }) => message).sort());
  });

  test("three gateways make each run once, and go on when one stops", async () => {
    const { chats, runs, pass } = await gateways(3, {
      cron: { jobs: [{ id: "job", schedule: "* * * * *", message: "job" }] },
      agents: { defaults: { heartbeat: { every: "1m" } } },
    });
    for (const { store } of chats) await eventually(() => expect(store.records("timetable").size).toBe(2));
    for (let minute = 1; minute <= 4; minute++) {
      if (minute === 3) await chats[0]!.gateway.close();
      await pass("1m", minute * 2);
    }
    expect(runs().sort()).toEqual([...Array(4).fill("heartbeat"), ...Array(4).fill("job")]);
  });
});
