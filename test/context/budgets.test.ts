import { setImmediate as nextTick } from "node:timers/promises";
import { expect, it } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { eventually, gate, OPEN, run } from "../docking/running.ts";
import { startRig } from "../slack/support.ts";

it.each([
  ["DMs", (rig, n) => rig.dm(`U0${n}`, "go")],
  ["threads", (rig, n) => rig.group(`C0${n % 5}`, `U0${n}`, "go", { mention: true })],
])("20 Slack %s stream for a minute within the limits, and end at once", async (_, ask) => {
  const clock = new FakeClock(Date.now());
  const rig = await startRig({ limitsBy: clock });
  let second = gate();
  let isOver = false;
  async function* agent() {
    for (; !isOver; await second.opened) yield "word ";
    yield "END";
  }

  // The clock moves only while no request is under way.
  const adapter = slack({ ...rig.config, ...OPEN });
  const requests = new Set();
  for (const method of ["send", "edit"]) {
    const call = adapter[method];
    adapter[method] = (...args) => {
      const request = call(...args).finally(() => requests.delete(request));
      return (requests.add(request), request);
    };
  }
  const hawser = await run(adapter, { agent, clock, store: memoryStore() });
  for (let n = 0; n < 20; n++) ask(rig, n);
  await eventually(() => expect(hawser.turns).toHaveLength(20));
  const nextWord = () => (([second] = [gate(), second.open()]), nextTick());
  for (let seconds = 0; seconds < 65; seconds++) {
    await nextWord();
    await clock.advance(1000);
    await Promise.allSettled(requests);
  }
  const previews = rig.calls.filter(({ method }) => method.startsWith("chat.")).length;

  isOver = true;
  await nextWord();
  await eventually(() => expect(rig.sent.filter(({ text }) => text.endsWith("END"))).toHaveLength(20));
  expect([rig.sent.length, rig.streams(), rig.limited]).toEqual([20, 0, []]);
  expect(previews).toBeGreaterThan(20);
});
