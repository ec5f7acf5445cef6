// What a host's code calls.
import assert from "node:assert/strict";
import { z } from "zod";
import { expectReply } from "./chat.mjs";
import { inGroups } from "./fill.mjs";
import { times, words } from "./texts.mjs";
import { DAY } from "./world.mjs";

const tomorrow = ({ clock }) => ({ at: new Date(clock.now() + DAY) });

/** It lasts until all that the call began has ended. `check` gets the call's result. */
const forRegular = (call, check) => ({
  prepare: (world) => world.regular(),
  async run(world, user) {
    const result = await call(world.gateway, user, world);
    await world.gateway.idle();
    return result;
  },
  check: (world, user, result) => check(result, user, world),
});

const wasTold = (text) => (_, user) => assert.equal(user.lastReply, text);
const erasedAll = ({ transcriptsErased }) => assert.equal(transcriptsErased, 4);

/** A host with many commands, steps and listeners. `seen` lists what the steps and listeners saw. */
function host(world) {
  const plugin = (gateway) =>
    times(10 * world.scale, (n) => {
      const args = z.object({ count: z.coerce.number() });
      gateway.command(`order${n}`, { description: words(5), args, run: (_, { count }) => `Ordered ${count}.` });
      gateway.use((_, next) => (world.seen.add(`step ${n}`), next()));
      gateway.onReply(() => void world.seen.add(`reply ${n}`));
      gateway.onRollover(() => world.seen.add(`rollover ${n}`));
      gateway.onError(() => world.seen.add(`error ${n}`));
    });
  world.seen = new Set();
  return { plugin, options: { logger: { info() {}, warn() {}, error() {} } } };
}

const inHost = (text, expected, kinds, agent) => ({
  job: "input",
  setup: host,
  prepare: (world) => (world.seen.clear(), world.regular({ agent })),
  run: (_, user) => expectReply(user, text, expected),
  check({ seen, scale }) {
    for (const kind of kinds) assert.ok(seen.has(`${kind} ${10 * scale - 1}`), `No ${kind} was seen.`);
  },
});

export const LIBRARY = {
  "a host's command": inHost("/order7 3", /^Ordered 3/, ["step", "reply"]),
  "use and onReply": inHost("hello", /ok/, ["step", "reply"]),
  onRollover: inHost("/new", /^New session/, ["rollover"]),
  onError: inHost("hello", /./, ["error"], () => assert.fail("The agent is out of order.")),
  send: forRegular((gateway, { account }) => gateway.send(account, "It has shipped."), wasTold("It has shipped.")),
  ask: forRegular((gateway, { account }) => gateway.ask(account, "Ask whether it has arrived."), wasTold("ok")),
  schedule: forRegular(
    (gateway, { account }, world) => gateway.send(account, "Hello again.", tomorrow(world)),
    async ({ id }, _, { gateway }) => assert.ok(await gateway.cancel(id)),
  ),
  cancel: {
    prepare: (world) => world.gateway.send(world.user().account, "Hello again.", tomorrow(world)),
    run: async ({ gateway }, { id }) => assert.ok(await gateway.cancel(id)),
  },
  notify: forRegular(
    (gateway, { account }) => gateway.notify("It has shipped.", { to: account }),
    async (_, { key }, { store }) => assert.match((await store.row(`agent:main:${key}`)).systemEvents[0], /shipped/),
  ),
  "send to many": {
    job: "input",
    async run(world) {
      await inGroups(50 * world.scale, (n) => world.gateway.send(`telegram:${500_000_000 + n}`, `News: ${words(20)}`));
      await world.gateway.idle();
    },
    check: ({ channels, scale }) =>
      assert.equal(channels.telegram.messages.filter(({ text }) => text.startsWith("News")).length, 50 * scale),
  },
  "sessions.list": {
    job: "store",
    run: async ({ gateway }) => assert.equal((await gateway.sessions.list({ limit: 50 })).count, 50),
  },
  "sessions.get": forRegular(
    ({ sessions }, { key }) => sessions.get(key),
    (session, { key }) => assert.equal(session.key, `agent:main:${key}`),
  ),
  "sessions.reset": forRegular(
    ({ sessions }, { key }) => sessions.reset(key),
    ({ sessionId, previousSessionId }) => assert.notEqual(sessionId, previousSessionId),
  ),
  "sessions.delete": forRegular(({ sessions }, { key }) => sessions.delete(key), erasedAll),
  forget: forRegular((gateway, { account }) => gateway.forget(account), erasedAll),
  pageLink: { run: async ({ gateway }) => assert.match(await gateway.pageLink(), /^http:.*#/) },
  "close and start": {
    job: "store",
    isStopped: true,
    once: true,
    run: (world) => world.start().then(() => world.stop()),
  },
};
