import fc from "fast-check";
import { expect, test } from "vitest";
import { stateWithWorkspace } from "../support/dialogue.ts";
import { BILLING_ACCOUNT, CHANNELS, markersIn, PEOPLE, ROOM, startEchoModel, startWorld } from "./isolation-world.ts";

type World = Awaited<ReturnType<typeof startWorld>>;

const COMMANDS = [
  "/new",
  "/reset",
  "/stop",
  "/status",
  "/sessions",
  "/resume",
  "/resume 2",
  "/export",
  "/compact",
  "/undock",
  "/unlink",
  "/link confirm",
  "/context detail",
];

const person = fc.constantFrom(...PEOPLE);
const channel = fc.constantFrom(...CHANNELS);
const manner = fc.constantFrom("", " slow", " slow", " spawn", " unpaid", " pay", " pay");
const action = (weight: number, act: string, fields = {}) => ({
  weight,
  arbitrary: fc.record({ act: fc.constant(act), ...fields }),
});
const step = fc.oneof(
  action(8, "say", { person, channel, manner }),
  action(2, "sayInRoom", { person, manner }),
  action(5, "command", { person, channel, text: fc.constantFrom(...COMMANDS) }),
  action(2, "dock", { person, channel, other: channel }),
  action(3, "link", { person, channel, other: channel, thief: fc.option(person, { freq: 2 }) }),
  action(2, "notify", { person, channel }),
  action(2, "approve", { owner: fc.constantFrom(true, true, false), other: fc.option(channel) }),
  action(2, "revoke"),
  action(2, "heartbeat"),
  action(2, "jump", { hours: fc.constantFrom(-30, 0, 1, 30) }),
  action(1, "restart"),
  action(3, "decide", { person, channel, command: fc.constantFrom("/approve", "/approve", "/deny") }),
  action(2, "schedule", { person, channel, how: fc.constantFrom("send", "ask") }),
  action(1, "forget", { channel }),
);

const say = (person: string, manner = "") => ({ act: "say", person, channel: "telegram", manner });
/** One run that surely reaches the rarer cases. */
const TOUR = [
  say("p", " unpaid"),
  say("q", " unpaid"),
  say("p", " spawn"),
  say("q", " pay"),
  { act: "sayInRoom", person: "q", manner: " unpaid" },
  { act: "schedule", person: "q", channel: "slack", how: "ask" },
  { act: "heartbeat" },
  ...["r", "q"].map((person) => ({ act: "decide", person, channel: "slack", command: "/approve" })),
  say("p"),
].flatMap((each) => [each, { act: "settle" }]);

/** What each step does. `pause` lets the gateway do what it can without the clock. */
function actionsIn(world: World, pause: () => Promise<unknown>) {
  const { clock } = world;
  const deciders = new Set<string>();
  const forgotten: { channel: string; shownBefore: number }[] = [];
  const actions = {
    say: ({ person, channel, manner }, index) => world.user(person, channel).sends(`<${person}${index}>${manner}`),
    sayInRoom: ({ person, manner }, index) => world.user(person, "telegram").in(ROOM).sends(`<g${index}>${manner}`),
    command: ({ person, channel, text }) => world.user(person, channel).sends(text),
    dock: ({ person, channel, other }) => world.user(person, channel).sends(`/dock-${other}`),
    restart: () => world.restart(),
    /** The first run also loads modules, which takes real time. */
    settle: () => world.gateway.idle(),
    async heartbeat() {
      for (let seconds = 0; seconds < 125; seconds += 25) await clock.advance("25s").then(pause);
    },
    notify: ({ person, channel }, index) =>
      world.gateway.notify(`<${person}${index}>`, { to: `${channel}:${world.idOf(person, channel)}` }),
    /** Tries the id of every open approval, whoever it was put to. */
    async decide({ person, channel, command }) {
      for (const id of world.store.records("approvals").keys())
        await world.user(person, channel).sends(`${command} ${id}`);
      if (command === "/approve") deciders.add(person);
    },
    schedule: ({ person, channel, how }, index) =>
      world.gateway[how](`${channel}:${world.idOf(person, channel)}`, `<${person}${index}>`, {
        at: new Date(clock.now() + 60_000),
      }),
    /** Nothing that `r` wrote from that account may be shown afterwards. */
    async forget({ channel }) {
      const { accounts } = await world.gateway.forget(`${channel}:${world.idOf("r", channel)}`);
      for (const account of accounts)
        forgotten.push({ channel: account.split(":")[0], shownBefore: world.shown.length });
    },
    async jump({ hours }) {
      clock.set(clock.now() + hours * 3_600_000);
      await clock.advance(1500);
    },
    async link({ person, channel, other, thief }) {
      const first = world.user(person, channel);
      await first.sends("/link").then(pause);
      const code = /\/link (\w{8})/.exec(first.lastReply ?? "")?.[1] ?? "NOCODE";
      // Someone who has seen the code uses it and confirms. Its owner sees who that is, and starts over.
      const isTheft = thief && thief !== person;
      const second = world.user(isTheft ? thief : person, other);
      for (const text of [`/link ${code}`, "/link confirm"]) await second.sends(text).then(pause);
      await first.sends(isTheft ? "/link" : "/link confirm").then(pause);
    },
    /** Once in, `s` may bring in another account and dock there. */
    async approve({ owner, other }) {
      await world.user("s", "telegram").sends("/whoami").then(pause);
      const [request] = (await world.operator("pairings")).pending;
      if (!request) return;
      world.isStrangerOwner ||= owner;
      await world.operator("approve", { code: request.code, owner });
      if (!other) return;
      await actions.link({ person: "s", channel: "telegram", other, thief: null });
      await actions.dock({ person: "s", channel: "telegram", other }).then(pause);
    },
    async revoke() {
      await world.operator("revoke", { account: "telegram:s-telegram" }).catch((error) => {
        if (error.code !== "not-found") throw error;
      });
      world.isStrangerOwner = false;
    },
  };
  return { actions, deciders, forgotten };
}

/** Room markers are public. The owner's history holds what `s` wrote as the owner, and what came along with them. */
function leaksIn({ shown }: World, wasStrangerOwner: boolean) {
  const ownersLetters = wasStrangerOwner ? "ps" : "p";
  return shown.flatMap(({ reader, text, asOwner }) => {
    const allowed = `g${asOwner ? ownersLetters : reader === "room" ? "" : reader}`;
    return markersIn(text).flatMap((marker) => (allowed.includes(marker[1]) ? [] : `${reader} got ${marker}: ${text}`));
  });
}

async function play(world: World, steps: any[], isModelReal: boolean) {
  // A request to the model takes real time, which a jump of the clock must not cut short.
  const pause = () => (isModelReal ? world.gateway.idle() : world.clock.advance(0));
  const { actions, deciders, forgotten } = actionsIn(world, pause);
  const gone: { marker: string; shownBefore: number }[] = [];
  let sent: { person: string; channel: string; marker: string; earlier: Set<string> }[] = [];
  let wasStrangerOwner = false;
  for (const [index, { act, ...fields }] of steps.entries()) {
    const { person, channel } = fields;
    if (act === "say" && person !== "s") {
      const earlier = new Set(world.channels[channel].messages.map(({ id }) => id));
      sent.push({ person, channel, marker: `<${person}${index}>`, earlier });
    }
    const forgottenBefore = forgotten.length;
    await actions[act](fields, index);
    for (const { channel: erased, shownBefore } of forgotten.slice(forgottenBefore)) {
      const isErased = (each) => each.person === "r" && each.channel === erased;
      // What an account wrote before it left a person stays in that person's history.
      if (!steps.slice(0, index).some(({ text, person }) => text === "/unlink" && person === "r"))
        gone.push(...sent.filter(isErased).map(({ marker }) => ({ marker, shownBefore })));
      sent = sent.filter((each) => !isErased(each));
    }
    if (isModelReal) await pause();
    wasStrangerOwner ||= world.isStrangerOwner;
  }
  for (let beats = 0; beats < 2; beats++) await actions.heartbeat();
  await world.gateway.idle();
  expect(leaksIn(world, wasStrangerOwner)).toEqual([]);

  for (const { marker, shownBefore } of gone)
    expect(world.shown.slice(shownBefore).filter(({ text }) => text.includes(marker))).toEqual([]);
  expect(new Set(world.paid).size).toBe(world.paid.length);
  const hasOwnerDecided = deciders.has("p") || (wasStrangerOwner && deciders.has("s"));
  for (const marker of hasOwnerDecided ? [] : world.paid)
    expect(deciders).toContain(steps[Number(marker.slice(2, -1))].person);

  const messages = CHANNELS.flatMap((name) => world.channels[name].messages);
  for (const { person, channel, marker, earlier } of sent) {
    const answers = messages.filter(({ text, fileName }) => !fileName && text.includes(`answered:${marker}`));
    expect(answers.length).toBeLessThanOrEqual(1);
    // An apology follows a dock, as an answer does.
    const isTheirs = ({ reader, asOwner }) => (person === "p" ? asOwner : reader === person);
    const hasFailed = steps[Number(marker.slice(2, -1))].manner === " unpaid";
    const apology = hasFailed ? /given it up|could not answer/ : /given it up/;
    if (answers.length > 0 || world.shown.some((each) => isTheirs(each) && apology.test(each.text))) continue;
    const since = world.channels[channel].messages.filter(
      ({ id, to }) => !earlier.has(id) && to.peerId === world.idOf(person, channel),
    );
    expect(since.map(({ text }) => text).join(), marker).toMatch(/cancelled|Stopped the running turn/i);
  }
  expect(await world.store.lanes()).toEqual([]);
}

test.each([
  [undefined, "a host's agent"],
  ["per-peer", "a host's agent"],
  ["per-channel-peer", "a host's agent"],
  ["per-account-channel-peer", "a host's agent"],
  [undefined, "a loopback model"],
] as const)(
  "under dmScope %s with %s, nobody's words reach another, and every message is answered or visibly cancelled",
  async (dmScope, answerer) => {
    const modelUrl = answerer === "a loopback model" ? await startEchoModel() : undefined;
    const stateDir = stateWithWorkspace({ "MEMORY.md": "<p999>" });
    const shown: World["shown"] = [];
    const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60, size: "max" }), async (steps) => {
      const world = await startWorld(dmScope, stateDir, modelUrl);
      await play(world, steps, modelUrl !== undefined).finally(() => world.gateway.close({ drainMs: 0 }));
      shown.push(...world.shown);
    });
    const numRuns = Number(process.env.HAWSER_PROPERTY_RUNS ?? 40);
    await fc.assert(property, { seed: 20_270_102, numRuns, examples: [[TOUR]] });

    // The runs must have reached the cases that they are here for.
    const saw = (reader: string, text: string) =>
      shown.some((each) => each.reader === reader && each.text.includes(text));
    expect(saw("p", BILLING_ACCOUNT) && saw("q", "could not answer") && saw("room", "could not answer")).toBe(true);
    expect(saw("s", "<p999>")).toBe(true);
    if (!modelUrl) expect([saw("room", "heartbeat saw"), saw("p", "subagent saw")]).toEqual([true, true]);
    if (!modelUrl) expect(saw("q", "after a decision") && saw("q", "ask saw")).toBe(true);
  },
);
