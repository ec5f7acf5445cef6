// What a host's code calls.
import assert from "node:assert/strict";
import { inGroups } from "./fill.mjs";
import { words } from "./texts.mjs";
import { DAY } from "./world.mjs";

const tomorrow = ({ clock }) => ({ at: new Date(clock.now() + DAY) });

/** It lasts until all that the call began has ended. */
const forRegular = (call) => ({
  prepare: (world) => world.regular(),
  async run(world, user) {
    await call(world.gateway, user, world);
    await world.gateway.idle();
  },
});

export const LIBRARY = {
  send: forRegular((gateway, { account }) => gateway.send(account, "Your order has shipped.")),
  ask: forRegular((gateway, { account }) => gateway.ask(account, "Ask whether it has arrived.")),
  schedule: forRegular((gateway, { account }, world) => gateway.send(account, "Hello again.", tomorrow(world))),
  cancel: {
    prepare: (world) => world.gateway.send(world.user().account, "Hello again.", tomorrow(world)),
    run: async ({ gateway }, { id }) => assert.ok(await gateway.cancel(id)),
  },
  notify: forRegular((gateway, { account }) => gateway.notify("The order has shipped.", { to: account })),
  "send to many": {
    job: "input",
    async run(world) {
      await inGroups(50 * world.scale, (n) => world.gateway.send(`telegram:${500_000_000 + n}`, words(20)));
      await world.gateway.idle();
    },
  },
  "sessions.list": { job: "store", run: ({ gateway }) => gateway.sessions.list({ limit: 50 }) },
  "sessions.get": forRegular(({ sessions }, { key }) => sessions.get(key)),
  "sessions.reset": forRegular(({ sessions }, { key }) => sessions.reset(key)),
  "sessions.delete": forRegular(({ sessions }, { key }) => sessions.delete(key)),
  forget: forRegular((gateway, { account }) => gateway.forget(account)),
  "close and start": {
    job: "store",
    isStopped: true,
    once: true,
    run: (world) => world.start().then(() => world.stop()),
  },
};
