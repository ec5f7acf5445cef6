import { expiryReason, parseConfig } from "hawser";
import { chat, FakeClock } from "hawser/testing";
import { expect, test } from "vitest";
import { mergeArchives } from "../../src/sessions/rollover.ts";

const NOTICE = "A new session has begun";

async function startingAt(time: string, session = {}) {
  const clock = new FakeClock(time);
  const started = await chat({ session }, { clock });
  return { clock, alice: started.alice.on("telegram") };
}

test("/resume undoes the last /new, though the clock stepped back between two", async () => {
  const { clock, alice } = await startingAt("2030-01-07T12:00Z");
  for (const text of ["first", "/new", "second"]) await alice.says(text);
  clock.set("2030-01-07T11:58Z");
  await alice.says("/new");
  expect(await alice.says("/resume")).toContain("second");
});

test("sessions that end at the same moment can each be resumed", async () => {
  const { alice } = await startingAt("2030-01-07T12:00Z");
  for (const text of ["first", "/new", "second", "/resume", "/resume", "/new"]) await alice.says(text);
  expect(await alice.says("/resume 2")).toContain("first");
  expect(await alice.says("/resume")).toContain("second");
});

test("joined lists keep their own order", () => {
  const list = (...times) => times.map((endedAt) => ({ endedAt, preview: "p" }));
  expect(mergeArchives([list(5, 7, 1), list(6, 3)]).map(({ endedAt }) => endedAt)).toEqual([6, 5, 7, 3, 1]);
});

test.each([{}, { mode: "idle", idleMinutes: 60 }])(
  "resets go on after the clock was a year ahead: %j",
  async (reset) => {
    const { clock, alice } = await startingAt("2031-01-07T12:00Z", { reset });
    await alice.says("one");
    clock.set("2030-01-08T12:00Z");
    expect(await alice.says("two")).toContain(NOTICE);
    expect(await alice.says("three")).not.toContain(NOTICE);
    await clock.advance("1d");
    expect(await alice.says("four")).toContain(NOTICE);
  },
);

test("a step back across the daily reset begins no second session", async () => {
  const { clock, alice } = await startingAt("2030-01-07T04:01Z");
  await alice.says("one");
  for (const time of ["03:59", "04:00", "04:02"]) {
    clock.set(`2030-01-07T${time}Z`);
    expect(await alice.says("more")).toBe("re: more");
  }
});

test("a stored start that lies a year ahead gives way to the last message", () => {
  const [sessionStartedAt, lastInteractionAt] = ["2031-01-07T12:00Z", "2030-01-07T12:00Z"].map(Date.parse);
  const row = { sessionId: "s", updatedAt: lastInteractionAt, sessionStartedAt, lastInteractionAt };
  const config = parseConfig({ session: { timezone: "UTC" } });
  const reasonAt = (time) => expiryReason(config, row, { channel: "telegram", chatType: "direct" }, Date.parse(time));
  expect(["2030-01-08T03:59Z", "2030-01-08T04:00Z"].map(reasonAt)).toEqual([undefined, "daily"]);
});
