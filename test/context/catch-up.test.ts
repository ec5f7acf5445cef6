import { describe, expect, it } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { HOUR, systemClock } from "../../src/base/clock.ts";
import * as onDiscord from "../discord/support.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import * as onSlack from "../slack/support.ts";
import { eventually } from "../support/waiting.ts";
import { catchUpOver } from "./many-conversations.mjs";

const SETTINGS = { agent: ({ text }) => `re: ${text}`, config: { session: { reset: { mode: "none" } } } };
const hoursAgo = (hours) => Date.now() - hours * HOUR;
const clockBehindBy = (hours) => ({ ...systemClock, now: () => hoursAgo(hours) });
const numbered = (name, count) => Array.from({ length: count }, (_, n) => `${name} ${n}`);
const asked = (hawser, name) => hawser.turns.map(({ text }) => text).filter((text) => text.startsWith(name));

const PLATFORMS = {
  "Discord, built": { ...onDiscord, mode: "built", threadOf: () => onDiscord.THREAD },
  "Discord, mounted": { ...onDiscord, mode: "mounted", threadOf: () => onDiscord.THREAD },
  "Slack, socket": { ...onSlack, mode: "socket", threadOf: (root) => root.id },
  "Slack, mounted": { ...onSlack, mode: "mounted", threadOf: (root) => root.id },
};

describe.each(Object.entries(PLATFORMS))("%s", (_, { serve, mode, threadOf, ANN, BOB, ROOM }) => {
  it("answers each missed message of the last day once and in order, over several pages", async () => {
    const { rig, hawser, restart } = await serve(mode, { ...SETTINGS, clock: clockBehindBy(30) });
    rig.dm(ANN, "hello", { at: hoursAgo(30) });
    const threadId = threadOf(rig.group(ROOM, ANN, "hello", { mention: true, at: hoursAgo(30) + 5 }));
    await eventually(() => expect(rig.sent).toHaveLength(2));
    await hawser.gateway.close();

    // Slack would send its events again, and Discord would not.
    const lost = ANN === onSlack.ANN;
    let at = hoursAgo(23);
    const missed = (more = {}) => ({ lost, at: (at += 5000), ...more });
    rig.dm(ANN, "dm from too long ago", { lost, at: hoursAgo(25) });
    for (const text of numbered("dm", 110)) rig.dm(ANN, text, missed());
    for (const name of ["room", "thread"]) {
      const place = name === "thread" ? { threadId } : {};
      for (const text of numbered(name, 3)) {
        for (const chatter of numbered("chatter", 70))
          rig.group(ROOM, BOB, chatter, missed({ ...place, message: { text: "<@U0CY> hi" } }));
        rig.group(ROOM, ANN, text, missed({ ...place, mention: true }));
      }
    }

    if (mode === "mounted" && !lost) await new Promise((resolve) => rig.whenRead(resolve));
    const second = await restart(hawser.stateDir, { clock: systemClock });
    await eventually(() => expect(rig.sent).toHaveLength(2 + 116));
    expect(asked(second, "dm")).toEqual(numbered("dm", 110));
    expect(asked(second, "room").sort()).toEqual(numbered("room", 3));
    expect(asked(second, "thread")).toEqual(numbered("thread", 3));
    await second.gateway.close();

    const third = await restart(hawser.stateDir, { clock: systemClock });
    rig.dm(ANN, "live");
    await eventually(() => expect(rig.sent).toHaveLength(2 + 117));
    expect([second.turns.length, third.turns.length]).toEqual([116, 1]);
  });
});

describe("on Slack", () => {
  const { ANN } = onSlack;

  async function afterAnHour(texts) {
    const { rig, hawser, restart } = await onSlack.serve("socket", { ...SETTINGS, clock: clockBehindBy(1) });
    rig.dm(ANN, "hello", { at: hoursAgo(1) });
    await rig.next();
    await hawser.gateway.close();
    for (const [n, text] of texts.entries()) rig.dm(ANN, text, { lost: true, at: hoursAgo(0.5) + n * 5000 });
    return {
      rig,
      stateDir: hawser.stateDir,
      restart: (more) => restart(hawser.stateDir, { clock: systemClock, ...more }),
    };
  }

  it("reads a large backlog again in batches, and keeps the order of a DM and its threads", async () => {
    const { rig, restart } = await afterAnHour([]);
    const names = numbered("long", 60);
    let threadId;
    for (const [n, name] of names.entries()) {
      const place = { lost: true, at: hoursAgo(0.5) + n * 5000, threadId: n % 20 === 19 ? threadId : undefined };
      const { id } = rig.dm(ANN, name, { ...place, message: { metadata: { event_type: ".".repeat(40_000) } } });
      threadId ??= id;
    }
    const second = await restart();
    await eventually(() => expect(rig.sent).toHaveLength(61));
    expect(second.turns.map(({ text }) => text.match(/long \d+$/)[0])).toEqual(names);
    const readAgain = rig.calls.filter(({ method, params }) => method.endsWith("history") && params.inclusive);
    expect(readAgain.length).toBeGreaterThan(1);
  });

  it("a live message goes before the backlog, and a missed reset cancels nothing", async () => {
    const { rig, restart } = await afterAnHour(["a", "b", "!new", "c"]);
    const first = gate();
    const hawser = await restart({ agent: async ({ text }) => (await first.opened, `re: ${text}`) });
    await eventually(() => expect(hawser.turns).toHaveLength(1));
    rig.dm(ANN, "live");
    await eventually(() => expect(hawser.receipts.filter((receipt) => receipt === "stored")).toHaveLength(2));
    first.open();
    await eventually(() => expect(rig.sent).toHaveLength(6));
    expect(asked(hawser, "")).toEqual(["a", "live", "b", "c"]);
  });

  it("a catch-up that is cut short goes on at the next start", async () => {
    const { rig, restart } = await afterAnHour(["a", "b"]);
    rig.fail({ method: "conversations.history", retryAfter: 3600 });
    const cutShort = await restart();
    await eventually(() => expect(rig.calls.map(({ method }) => method)).toContain("conversations.history"));
    await cutShort.gateway.close();
    const hawser = await restart();
    await eventually(() => expect(asked(hawser, "")).toEqual(["a", "b"]));
  });

  it("does not ask again whose thread each missed reply is in", async () => {
    const { BOB, ROOM } = onSlack;
    const { rig, restart } = await afterAnHour([]);
    const missed = (minute, more = {}) => ({ lost: true, at: hoursAgo(0.5) + minute * 60_000, ...more });
    for (let n = 0; n < 4; n += 2)
      rig.group(ROOM, BOB, "reply", missed(n + 1, { threadId: rig.group(ROOM, BOB, "root", missed(n)).id }));
    rig.group(ROOM, ANN, "last", missed(5, { mention: true }));
    const config = { ...SETTINGS.config, channels: { slack: { groups: { [ROOM]: {} } } } };
    const hawser = await restart({ config });
    await eventually(() => expect(asked(hawser, "")).toEqual(["last"]));
    expect(rig.calls.filter(({ method }) => method === "conversations.replies")).toHaveLength(2);
  });

  it("a host's global middleware may keep a missed message, and its listeners get none", async () => {
    const { rig, stateDir } = await afterAnHour(["kept", "passed"]);
    const app = onSlack.hostApp(rig);
    const heard = [];
    app.use(async ({ payload, next }) => (payload.text === "kept" ? undefined : next()));
    app.message(async ({ message }) => void heard.push(message.text));
    const hawser = await run(slack(app, OPEN), { ...SETTINGS, stateDir });
    await eventually(() => expect(asked(hawser, "")).toEqual(["passed"]));
    expect(heard).toEqual([]);
  });

  it.each(["when", "middleware"])("a host's %s that throws for one missed message holds up no other", async (kind) => {
    const { rig, stateDir } = await afterAnHour(["one", "?", "two"]);
    const app = onSlack.hostApp(rig);
    const isWanted = ({ text }) => text.match(/\w+/)[0] !== "mine";
    if (kind === "middleware") app.use(async ({ payload, next }) => (isWanted(payload) ? next() : undefined));
    const when = kind === "when" ? isWanted : undefined;
    const hawser = await run(slack(app, { ...OPEN, when }), { ...SETTINGS, stateDir });
    await eventually(() => expect(asked(hawser, "")).toEqual(["one", "two"]));
  });
});

it("on Discord, reads no more of a long backlog until its first page is answered", async () => {
  const { ANN, serve } = onDiscord;
  const { rig, hawser, restart } = await serve("built", { ...SETTINGS, clock: clockBehindBy(1) });
  rig.dm(ANN, "hello", { at: hoursAgo(1) });
  await rig.next();
  await hawser.gateway.close();
  for (const [n, text] of numbered("dm", 250).entries()) rig.dm(ANN, text, { lost: true, at: hoursAgo(0.5) + n });
  const pagesRead = () => rig.calls.filter(({ method }) => /^GET .*messages$/.test(method)).length;
  const before = pagesRead();
  await restart(hawser.stateDir, { clock: systemClock, agent: () => `pages: ${pagesRead() - before}` });
  expect((await rig.next()).text).toBe("pages: 1");
});

it("on Discord, a `when` that throws for one missed message loses no other", async () => {
  const { ANN, startRig, adapterFor } = onDiscord;
  const rig = await startRig();
  const when = (event) => event.content.match(/\w+/)[0] !== "mine";
  const start = async (settings) =>
    run(await adapterFor("mounted", rig, { ...OPEN, when }), { ...SETTINGS, ...settings });
  const first = await start({ clock: clockBehindBy(1) });
  rig.dm(ANN, "hello", { at: hoursAgo(1) });
  await rig.next();
  await first.gateway.close();
  for (const [n, text] of ["one", "?", "two"].entries()) rig.dm(ANN, text, { lost: true, at: hoursAgo(0.5) + n });
  await start({ stateDir: first.stateDir });
  await eventually(() => expect(rig.sent.map(({ text }) => text)).toEqual(["re: hello", "re: one", "re: two"]));
});

it.each(["discord", "slack"])("on %s, many conversations are read latest first, within the limits", async (channel) => {
  const result = await catchUpOver(channel, 120);
  expect(result).toMatchObject({ answered: 12, refusedForRate: 0, isLatestFirst: true });
});
