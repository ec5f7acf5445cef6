import { Cron } from "croner";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { nextRunOf } from "../../src/automation/next-run.ts";
import type { CronJobConfig } from "../../src/config/schema.ts";
import { createGateway } from "../../src/gateway/create-gateway.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { failuresOf, held, inputOf, owned, pass } from "./support.ts";

const job = (schedule: string, more: Partial<CronJobConfig> = {}) => ({
  id: "digest",
  schedule,
  message: "digest",
  ...more,
});
const jobs = (...list: CronJobConfig[]) => ({ cron: { jobs: list } });

/** The times at which a job ran in the `span` after `at`. */
async function runs(at: string, span: string, cron: CronJobConfig, timezone = "UTC") {
  const clock = new FakeClock(at);
  const times: string[] = [];
  const agent = () => (times.push(new Date(clock.now()).toISOString().slice(5, 16)), "");
  await pass(await owned({ ...jobs(cron), session: { timezone } }, { clock, agent }), span);
  return times;
}

describe("timing", () => {
  it("follows the session's time zone, unless the job names one", async () => {
    expect(await runs("2030-01-07T00:00Z", "1d", job("0 9 * * *"), "Asia/Shanghai")).toEqual(["01-07T01:00"]);
    const own = job("0 9 * * *", { timezone: "America/New_York" });
    expect(await runs("2030-01-07T00:00Z", "1d", own, "Asia/Shanghai")).toEqual(["01-07T14:00"]);
  });

  it("runs once on a day whose hour is missing, and once on a day that has it twice", async () => {
    const spring = await runs("2030-03-09T00:00Z", "3d", job("30 2 * * *"), "America/New_York");
    expect(spring).toEqual(["03-09T07:30", "03-10T07:00", "03-11T06:30"]);
    const autumn = await runs("2030-11-02T00:00Z", "3d", job("30 1 * * *"), "America/New_York");
    expect(autumn).toEqual(["11-02T05:30", "11-03T05:30", "11-04T06:30"]);
  });

  it("finds the same runs as croner does in the zone itself, near changes of the clocks too", () => {
    const zones = fc.constantFrom("America/New_York", "Europe/Lisbon", "Australia/Lord_Howe", "Asia/Kathmandu", "UTC");
    const schedules = fc.constantFrom(
      "30 2 * * *",
      "30 1 * * *",
      "*/20 * * * *",
      "0 9 1 * *",
      "0 0 29 2 *",
      "15 2 * * 0",
    );
    const days = fc.constantFrom("01-07", "03-09", "03-30", "04-06", "10-05", "10-26", "11-02");
    const property = fc.property(zones, schedules, days, fc.nat(48 * 60), (timezone, schedule, day, minutes) => {
      const time = Date.parse(`2030-${day}T00:00Z`) + minutes * 60_000;
      expect(nextRunOf(schedule, timezone)(time)).toBe(
        new Cron(schedule, { timezone }).nextRun(new Date(time)).getTime(),
      );
    });
    fc.assert(property, { seed: 19, numRuns: 600 });
  });

  it("makes a few date formatters, however many jobs name a zone", async () => {
    const many = Array.from({ length: 200 }, (_, n) => job("30 1 * * *", { id: `j${n}`, timezone: "Europe/Dublin" }));
    const { DateTimeFormat } = Intl;
    const made = vi.spyOn(Intl, "DateTimeFormat").mockImplementation(function (locale, options) {
      return new DateTimeFormat(locale, options);
    });
    onTestFinished(() => made.mockRestore());
    // The clocks change within the hour.
    await pass(await owned(jobs(...many), { clock: new FakeClock("2030-03-31T00:30Z") }), "1m");
    expect(made.mock.calls.filter(([, options]) => options?.timeZone === "Europe/Dublin")).toHaveLength(2);
  });

  it("takes seconds, and gives each run a fresh session", async () => {
    const t = await owned(jobs(job("* * * * * *")));
    await pass(t, "3s");
    expect(t.alice.on("telegram").replies).toEqual(["re: digest", "re: digest", "re: digest"]);
    expect(new Set(t.turns.map(({ session }) => session.id)).size).toBe(3);
    expect(t.turns[2]).toMatchObject({ kind: "cron", session: { key: "agent:main:cron:digest" } });
    expect(inputOf(t.turns[2])).toBe("digest");
  });

  it("skips runs while the last is still going, and says so once", async () => {
    const { agent, release } = held(() => true);
    const t = await owned(jobs(job("* * * * *")), { agent });
    await t.clock.advance("4m30s");
    release();
    await t.gateway.idle();
    expect(t.turns).toHaveLength(1);
    expect(t.logs.filter((line) => line.includes("still running"))).toHaveLength(1);
    await pass(t, "30s");
    expect(t.turns).toHaveLength(2);
  });

  it("does not repeat a run after a restart", async () => {
    const t = await owned(jobs(job("0 13 * * *")));
    await pass(t, "1h");
    await t.restart();
    await pass(t, "10m");
    expect(t.turns).toHaveLength(1);
  });

  it.each([
    ["* * * * *", "2030-01-09T12:00:30Z", 1],
    ["0 13 * * *", "2030-01-07T13:20:00Z", 1],
    ["0 13 * * *", "2030-01-07T18:00:00Z", 0],
  ])("makes up one recent run at most: %s, down until %s", async (schedule, until, madeUp) => {
    const t = await owned(jobs(job(schedule)));
    await t.gateway.close();
    t.clock.set(until);
    await t.restart();
    await pass(t, "10s");
    expect(t.turns).toHaveLength(madeUp);
  });

  it("makes nothing up for a new or a changed schedule", async () => {
    const t = await owned(jobs(job("0 9 * * *")));
    await pass(t, "30m");
    await t.restart(jobs(job("15 12 * * *"), job("20 12 * * *", { id: "other" })));
    await pass(t, "1m");
    expect(t.turns).toEqual([]);
  });

  it("notices within a minute that the machine has slept", async () => {
    const t = await owned(jobs(job("0 9 * * *")));
    await pass(t, "1s");
    t.clock.set("2030-01-11T09:10Z");
    await pass(t, "1m");
    expect(t.turns).toHaveLength(1);
  });

  it("does not repeat a run when the clock is set back", async () => {
    const t = await owned(jobs(job("0 13 * * *")));
    await pass(t, "1h5m");
    t.clock.set("2030-01-07T12:30Z");
    await pass(t, "1h");
    expect(t.turns).toHaveLength(1);
  });

  it("carries on after a clock that was years ahead is put right", async () => {
    const t = await owned(jobs(job("0 13 * * *")), { at: "2040-01-07T12:00Z" });
    await pass(t, "1h");
    await t.gateway.close();
    t.clock.set("2030-01-07T12:00Z");
    await t.restart();
    await pass(t, "1h");
    expect(t.turns).toHaveLength(2);
  });

  it("makes a run that the store failed to take", async () => {
    const t = await owned(jobs(job("0 13 * * *")));
    await pass(t, "1m");
    vi.spyOn(t.store, "commit").mockRejectedValueOnce(new Error("disk full"));
    await pass(t, "1h");
    expect(t.logs.join()).toContain("disk full");
    expect(t.turns).toHaveLength(1);
  });
});

describe("setting up", () => {
  it("takes jobs before and after the start", async () => {
    const t = await owned({}, { setUp: (gateway) => gateway.cron(job("1 * * * *", { id: "early", message: "a" })) });
    t.gateway.cron(job("2 * * * *", { id: "late", message: "b", to: "slack:bob" }));
    await pass(t, "2m");
    expect([t.alice.on("telegram").replies, t.bob.on("slack").replies]).toEqual([["re: a"], ["re: b"]]);
  });

  it.each([
    [job("every day"), /cron\.jobs\[0\]\.schedule: expected a cron expression/],
    [job("61 * * * *"), /cron\.jobs\[0\]\.schedule: .*minute: 61/],
    [job("2031-01-01T09:00:00"), /cron\.jobs\[0\]\.schedule: expected a cron expression/],
    [job("0 0 31 2 *"), /cron\.jobs\[0\]\.schedule: .*never comes/],
    [job("* * * * *", { to: "123" }), /cron\.jobs\[0\]\.to: expected "channel:id"/],
    [job("* * * * *", { timezone: "Mars/Base" }), /cron\.jobs\[0\]\.timezone/],
  ])("refuses a bad job at once: %j", (bad, fault) => {
    expect(() => createGateway({ config: jobs(bad), store: memoryStore(), api: false })).toThrow(fault);
  });

  it("checks a job from the library as strictly", async () => {
    const { gateway } = await owned(jobs(job("0 9 * * *")));
    expect(() => gateway.cron(job("0 9 * * *"))).toThrow('id: "digest" is used twice');
    expect(() => gateway.cron(job("soon", { id: "b" }))).toThrow("schedule: expected a cron expression");
    expect(() => gateway.cron(job("0 9 * * *", { id: "b", model: "no/such" }))).toThrow('no model "no/such"');
    expect(() => gateway.cron({ id: "b", shedule: "x" } as never)).toThrow('Did you mean "schedule"?');
  });
});

describe("failures", () => {
  it("records a failed run, and runs again", async () => {
    const agent = vi
      .fn<() => Promise<string>>()
      .mockRejectedValueOnce(new Error("no tokens left"))
      .mockResolvedValue("done");
    const t = await owned(jobs(job("* * * * *")), { agent });
    await pass(t, "2m");
    expect(failuresOf(t)).toMatchObject([
      { kind: "turn", subject: "agent:main:cron:digest", reason: "no tokens left" },
    ]);
    expect(t.alice.on("telegram").replies).toEqual(["done"]);
  });

  it("records a recipient whose channel is not connected", async () => {
    const t = await owned(jobs(job("1 * * * *", { to: "telegramm:1" })));
    await pass(t, "1m");
    expect(failuresOf(t)).toMatchObject([{ kind: "delivery", reason: expect.stringContaining("not connected") }]);
  });

  it("only records the answer when there is no recipient and no owner", async () => {
    const t = await owned({ ...jobs(job("1 * * * *")), owner: [] });
    await t.bob.on("telegram").says("hi");
    await pass(t, "1m");
    expect(t.channel("telegram").messages).toHaveLength(1);
    expect(await t.store.row("agent:main:cron:digest")).toHaveProperty("model");
    expect(failuresOf(t)).toEqual([]);
  });
});
