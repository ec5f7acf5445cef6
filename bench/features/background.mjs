// Work that the clock starts. A run moves it by a second.
import { times, words } from "./texts.mjs";
import { freshGateway } from "./world.mjs";

const SECOND = 1000;

const readersOf = (world) => times(10 * world.scale, (n) => world.user(`${500_000_002 + 50 * n}`));

async function untilHeard({ clock, gateway }, readers, text) {
  await clock.advance(SECOND);
  for (const reader of readers) await reader.hears(text);
  await gateway.idle();
}

export const BACKGROUND = {
  "scheduled messages fire": {
    job: "input",
    setup: freshGateway,
    async prepare(world) {
      const [readers, at] = [readersOf(world), new Date(world.clock.now() + SECOND)];
      await Promise.all(readers.map(({ account }) => world.gateway.send(account, "It is time.", { at })));
      return readers;
    },
    run: (world, readers) => untilHeard(world, readers, "It is time."),
  },
  "cron jobs fire": {
    job: "input",
    setup: (world) => ({
      plugin(gateway) {
        for (const { id, account } of readersOf(world))
          gateway.cron({ id, schedule: "* * * * * *", timezone: "Asia/Taipei", message: words(30), to: account });
      },
    }),
    prepare: readersOf,
    run: (world, readers) => untilHeard(world, readers, "ok"),
  },
  "a heartbeat": {
    setup: ({ config }) => ({
      config: { agents: { defaults: { ...config.agents.defaults, heartbeat: { every: "1s", to: "telegram:owner" } } } },
    }),
    run: (world) => untilHeard(world, [world.user("owner")], "ok"),
  },
};
