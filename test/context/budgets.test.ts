import { setImmediate as nextTick } from "node:timers/promises";
import { expect, it } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { slack } from "../../adapters/slack/index.ts";
import { telegram } from "../../adapters/telegram/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { online, startRig as startDiscord } from "../discord/support.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import { startRig as startSlack } from "../slack/support.ts";
import { eventually } from "../support/waiting.ts";
import { startRig as startTelegram } from "../telegram/set-up.ts";

const SLACK = { start: startSlack, adapter: slack };
const TELEGRAM = { start: startTelegram, adapter: telegram };
const DISCORD = { start: startDiscord, adapter: discord };

it.each([
  [20, "Slack DMs", SLACK, (rig, n) => rig.dm(`U0${n}`, "go")],
  [20, "Slack threads", SLACK, (rig, n) => rig.group(`C0${n % 5}`, `U0${n}`, "go", { mention: true })],
  [10, "Telegram DMs", TELEGRAM, (rig, n) => rig.dm(n + 1, "go")],
  [
    5,
    "topics of a Telegram group",
    TELEGRAM,
    (rig, n) => rig.group(-5, n + 1, "go", { mention: true, topicId: n + 2 }),
  ],
  [2, "Discord DMs", DISCORD, (rig, n) => rig.dm(`1${n}`, "go")],
])("%i %s stream for a minute within the limits, and end at once", async (count, _, platform, ask) => {
  const clock = new FakeClock(Date.now());
  const rig = await platform.start({ limitsBy: clock });
  let second = gate();
  let isOver = false;
  async function* agent() {
    for (; !isOver; await second.opened) yield "word ";
    yield "END";
  }

  // The clock moves only while no request is under way.
  const adapter = platform.adapter({ ...rig.config, ...OPEN });
  const requests = new Set();
  for (const method of ["send", "edit", "draft"].filter((name) => adapter[name])) {
    const call = adapter[method].bind(adapter);
    adapter[method] = (...args) => {
      const request = call(...args).finally(() => requests.delete(request));
      return (requests.add(request), request);
    };
  }
  const hawser = await run(adapter, { agent, clock, store: memoryStore() });
  if (platform === DISCORD) await online(rig);
  for (let n = 0; n < count; n++) ask(rig, n);
  await eventually(() => expect(hawser.turns).toHaveLength(count));
  const nextWord = () => (([second] = [gate(), second.open()]), nextTick());
  for (let seconds = 0; seconds < 65; seconds++) {
    await nextWord();
    await clock.advance(1000);
    await Promise.allSettled(requests);
  }
  const previews = rig.calls.filter(({ method }) => /^(chat\.|sendMessage|edit|PATCH)/.test(method)).length;

  isOver = true;
  await nextWord();
  await eventually(() => expect(rig.sent.filter(({ text }) => text.endsWith("END"))).toHaveLength(count));
  expect([rig.sent.length, rig.streams?.() ?? 0, rig.limited]).toEqual([count, 0, []]);
  expect(previews).toBeGreaterThan(count);
});
