import { describe, expect, it } from "vitest";
import { inputOf, MAIN, owned, pass, post } from "./support.ts";

const NOTICE = "A new session has begun";
const TWO_MODELS = { agents: { defaults: { model: "p/model-a", models: { "p/model-b": {} } } } };
const EVERY_15M = { agents: { defaults: { heartbeat: { every: "15m" } } } };

describe("timed resets", () => {
  it("begins a new session in the morning, and /resume goes back", async () => {
    const t = await owned({}, { at: "2030-01-07T22:00Z" });
    const alice = t.alice.on("telegram");
    await alice.says("my cat is Mog");
    await pass(t, "11h");
    expect(await alice.says("morning")).toMatch(/^A new session has begun.*\/resume.*\nre: morning$/);
    expect(inputOf(t.turns.at(-1))).toBe("morning");
    await alice.says("/resume");
    await alice.says("my cat?");
    expect(inputOf(t.turns.at(-1))).toContain("Mog");
  });

  it.each([
    ["idle", "2030-01-07T10:00Z", { idleMinutes: 60 }],
    ["daily", "2030-01-07T03:00Z", {}],
  ])("heartbeats neither put off the %s reset nor make it", async (_, at, reset) => {
    const t = await owned({ ...EVERY_15M, session: { reset } }, { at });
    await t.alice.on("telegram").says("one");
    await pass(t, "2h");
    expect(t.turns).toHaveLength(9);
    expect(new Set(t.turns.map(({ session }) => session.id)).size).toBe(1);
    expect(await t.alice.on("telegram").says("two")).toContain(NOTICE);
    expect(inputOf(t.turns.at(-1))).not.toContain("one\n");
    expect(t.turns.at(-1)!.session.id).not.toBe(t.turns[0]!.session.id);
  });

  it("resets at the user's 04:00", async () => {
    const t = await owned({ session: { timezone: "Asia/Shanghai" } }, { at: "2030-01-07T03:00Z" });
    await t.bob.on("slack").says("one");
    await pass(t, "16h59m");
    expect(await t.bob.on("slack").says("two")).not.toContain(NOTICE);
    await pass(t, "1m");
    expect(await t.bob.on("slack").says("three")).toContain(NOTICE);
  });

  it("has one boundary on the day whose hour is missing", async () => {
    const session = { timezone: "America/New_York", reset: { atHour: 2 } };
    const t = await owned({ session }, { at: "2030-03-09T02:30-05:00" });
    const resets = [];
    await t.bob.on("slack").says("hi");
    for (const time of ["01:00-05:00", "03:00-04:00", "03:30-04:00", "23:00-04:00"]) {
      t.clock.set(`2030-03-10T${time}`);
      resets.push((await t.bob.on("slack").says("hi")).includes(NOTICE));
    }
    expect(resets).toEqual([false, true, false, false]);
  });

  it("opens an idle thread's new session with the question, answered once", async () => {
    const t = await owned({ owner: ["slack:alice"], session: { resetByType: { thread: { idleMinutes: 30 } } } });
    const thread = t.alice.on("slack").in("C1", { threadId: "1.1" });
    await thread.says("one");
    await pass(t, "31m");
    await thread.says("a question");
    expect(t.turns.at(-1)!.messages).toEqual([{ role: "user", content: expect.stringContaining("a question") }]);
    expect(thread.replies.filter((reply) => reply === "re: a question")).toHaveLength(1);
  });
});

describe("what a reset keeps", () => {
  it("a bare /new goes back to the default model, and says so", async () => {
    const alice = (await owned(TWO_MODELS)).alice.on("telegram");
    expect(await alice.says("/new model-b")).toContain("model-b");
    await alice.says("hi");
    expect(await alice.says("/new")).toContain("model-a");
    expect(await alice.says("/status")).toContain("model-a");
  });

  it.each(["before", "after"])("a model chosen %s the boundary stays", async (when) => {
    const t = await owned(TWO_MODELS);
    await t.alice.on("telegram").says("hi");
    if (when === "after") await pass(t, "1d");
    await t.alice.on("telegram").says("/model model-b");
    if (when === "before") await pass(t, "1d");
    await t.alice.on("telegram").says("again");
    expect(t.turns.at(-1)).toMatchObject({ model: { id: "model-b" }, messages: [{ content: "again" }] });
  });

  it.each(["/new", "/reset", "a day"])("%s drops the queued events", async (reset) => {
    const t = await owned();
    await t.alice.on("telegram").says("marker");
    await t.gateway.notify("The job failed.");
    await (reset === "a day" ? pass(t, "1d") : t.alice.on("telegram").says(reset));
    await t.alice.on("telegram").says("hi");
    expect(inputOf(t.turns.at(-1))).toBe("hi");
  });
});

describe("background work and the session's clock", () => {
  it.each([
    ["a heartbeat", EVERY_15M],
    ["a cron note", { cron: { jobs: [{ id: "j", schedule: "15 * * * *", message: "news" }] } }],
    ["an exec event", {}],
    ["a wake", {}],
  ])("%s moves updatedAt and nothing else", async (work, config) => {
    const t = await owned(config);
    await t.alice.on("discord").says("hi");
    const { sessionId, sessionStartedAt, lastInteractionAt, lastChannel, lastTo } = (await t.store.row(MAIN))!;
    await t.clock.advance("15m");
    if (work === "an exec event") await t.gateway.notify("exec finished");
    if (work === "a wake") await post(t, "/hooks/wake", { text: "mail" });
    await t.gateway.idle();
    const unchanged = { sessionId, sessionStartedAt, lastInteractionAt, lastChannel, lastTo };
    expect(await t.store.row(MAIN)).toMatchObject({ ...unchanged, updatedAt: t.clock.now() });
  });

  it.each([
    ["in the same session", "10m", false],
    ["across an idle reset that it did not put off", "40m", true],
    ["across the daily reset", "20h", true],
  ])("a cron question is the agent's own words %s", async (_, wait, isReset) => {
    const t = await owned(
      {
        cron: { jobs: [{ id: "trip", schedule: "30 12 * * *", message: "find a flight" }] },
        session: { reset: wait === "20h" ? {} : { idleMinutes: 60 } },
      },
      { agent: ({ kind }) => (kind === "cron" ? "Shall I book it?" : "ok") },
    );
    await t.alice.on("telegram").says("hi");
    await pass(t, "30m");
    await pass(t, wait);
    expect((await t.alice.on("telegram").says("yes")).includes(NOTICE)).toBe(isReset);
    expect(t.turns.at(-1)!.messages.slice(-2)).toEqual([
      { role: "assistant", content: "Shall I book it?" },
      { role: "user", content: "yes" },
    ]);
  });
});
