import { expect, it } from "vitest";
import type { ConfigInput } from "../../src/config/schema.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { held, inputOf, MAIN, owned, pass } from "./support.ts";

type Heartbeat = NonNullable<NonNullable<ConfigInput["agents"]>["defaults"]>["heartbeat"];

const beating = (heartbeat: Heartbeat): ConfigInput => ({ agents: { defaults: { heartbeat } } });

it.each([undefined, { every: "0m" }])("is off with %j", async (heartbeat) => {
  const t = await owned(beating(heartbeat));
  await pass(t, "2d");
  expect(t.turns).toEqual([]);
  expect(t.store.records("timetable").size).toBe(0);
});

it("is a turn in the main session, silent when all is well", async () => {
  const answers = ["noted", "HEARTBEAT_OK", "**HEARTBEAT_OK**.", "The oven is on."];
  const t = await owned(beating({ every: "30m" }), { agent: () => answers.shift()! });
  await t.alice.on("discord").says("I am baking");
  await pass(t, "1h30m");
  expect(t.turns[3]).toMatchObject({ kind: "heartbeat", session: { key: MAIN } });
  expect(t.turns[3]!.messages.map(({ content }) => content)).toEqual(["I am baking", "noted", t.turns[3]!.text]);
  expect(t.alice.on("telegram").replies).toEqual(["The oven is on."]);
});

it("is given the queued events", async () => {
  const t = await owned(beating({ every: "30m", prompt: "Anything?" }));
  await t.gateway.notify("The backup failed.");
  await pass(t, "30m");
  expect(inputOf(t.turns[0])).toBe("[System] The backup failed.\nAnything?");
});

it.each([
  [{ start: "14:00", end: "17:00" }, "1h", [14, 15, 16]],
  [{ start: "22:00", end: "02:00" }, "1h", [22, 23, 0, 1]],
  [{ start: "22:00", end: "24:00", timezone: "Asia/Shanghai" }, "1h", [14, 15]],
  [{ start: "08:00", end: "10:00" }, "12h", [8]],
])("beats only within %j, every %s", async (activeHours, every, expected) => {
  const clock = new FakeClock();
  const hours: number[] = [];
  const agent = () => (hours.push(new Date(clock.now()).getUTCHours()), "");
  await pass(await owned(beating({ every, activeHours }), { clock, agent }), "1d");
  expect(hours).toEqual(expected);
});

it("refuses active hours of no length", async () => {
  const config = beating({ every: "1h", activeHours: { start: "9:00", end: "09:00" } });
  await expect(owned(config)).rejects.toThrow("agents.defaults.heartbeat.activeHours: start and end are the same");
});

it("is skipped while the main session is busy", async () => {
  const { agent, release } = held(({ kind }) => kind === "chat");
  const t = await owned(beating({ every: "1m" }), { agent });
  await t.alice.on("telegram").sends("slow");
  await t.clock.advance("2m30s");
  release();
  await pass(t, "10s");
  expect(t.turns.map(({ kind }) => kind)).toEqual(["chat"]);
  await pass(t, "20s");
  expect(t.turns.map(({ kind }) => kind)).toEqual(["chat", "heartbeat"]);
});

it("beats though the gateway restarts more often than that", async () => {
  const t = await owned(beating({ every: "30m" }));
  for (let restarts = 0; restarts < 6; restarts++) {
    await pass(t, "10m");
    await t.restart();
  }
  expect(t.turns).toHaveLength(2);
});

it("beats once after a long stop", async () => {
  const t = await owned(beating({ every: "30m" }));
  await t.gateway.close();
  t.clock.set("2030-01-20T12:00Z");
  await t.restart();
  await pass(t, "29m");
  expect(t.turns).toHaveLength(1);
});

it("leaves the session's own model and window in /status", async () => {
  const models = [
    { id: "huge", contextWindow: 1_000_000 },
    { id: "mid", contextWindow: 200_000 },
    { id: "tiny", contextWindow: 8000 },
  ];
  const t = await owned({ ...beating({ every: "30m", model: "p/tiny" }), models: { providers: { p: { models } } } });
  const alice = t.alice.on("telegram");
  await alice.says("hi");
  await alice.says("/model mid");
  await pass(t, "30m");
  expect(t.turns.map(({ model }) => model.id)).toEqual(["huge", "tiny"]);
  expect(await alice.says("/status")).toMatch(/p\/mid[^]*200(,000|k)/);
});
