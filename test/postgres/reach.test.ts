import { describe, expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../rig/discord.mjs";
import { startCluster, type Cluster } from "./cluster.ts";
import { eventually, range, serverUrl } from "./support.ts";

const USERS = range(200).map((n) => 100 + n);
const keyOf = (user: number) => `agent:main:telegram:direct:${user}`;

/** Leaves a turn waiting on the model in a gateway other than the one that receives commands. Returns its user. */
async function turnElsewhere({ telegram, model, gateways, firstPoller }: Cluster) {
  model.hold();
  for (let from = 0; from < USERS.length; from += 10) {
    const users = USERS.slice(from, from + 10);
    for (const user of users) telegram.dm(user, `#m${user}first`);
    await eventually(() => expect(model.requests).toHaveLength(from + 10));
    const others = gateways.filter((gateway) => gateway !== firstPoller());
    const user = users.find((one) => others.some((gateway) => gateway.ran(`#m${one}first`)));
    if (user) return user;
  }
  throw new Error("The poller ran every turn itself.");
}

describe.skipIf(!serverUrl)("across gateways", { timeout: 120_000 }, () => {
  test.each(["/stop", "/new"])("%s interrupts a turn, and nothing of that turn is heard", async (command) => {
    const cluster = await startCluster();
    const { telegram, model, store, repliesTo } = cluster;
    const user = await turnElsewhere(cluster);
    const before = await store.row(keyOf(user));

    telegram.dm(user, command);
    await eventually(() => expect(repliesTo(user)).toHaveLength(1));
    model.release();
    telegram.dm(user, `#m${user}second`);
    await eventually(() => expect(repliesTo(user)).toContain(`re: m${user}second`));
    await eventually(async () => expect(await store.lanes()).toEqual([]));

    expect(repliesTo(user)).toHaveLength(2);
    expect((await store.row(keyOf(user)))!.sessionId === before!.sessionId).toBe(command === "/stop");
  });

  test("a dock moves the answer of a running turn", async () => {
    const discord = await startDiscord();
    onTestFinished(() => discord.close());
    const identityLinks = Object.fromEntries(USERS.map((id) => [`p${id}`, [`telegram:${id}`, `discord:${id}`]]));
    const cluster = await startCluster({
      config: { session: { identityLinks }, channels: { discord: { ...discord.config, dmPolicy: "open" } } },
    });
    await discord.ready;
    const user = await turnElsewhere(cluster);

    cluster.telegram.dm(user, "/dock_discord");
    await eventually(() => expect(cluster.repliesTo(user)).toHaveLength(1));
    cluster.model.release();
    await eventually(() => expect(discord.sent.map(({ text }) => text)).toContain(`re: m${user}first`));
    await eventually(async () => expect(await cluster.store.lanes()).toEqual([]));
    expect(cluster.repliesTo(user)).toHaveLength(1);
  });

  test("a cron job fires once each time it is due, and outlives the gateway that fires it", async () => {
    const job = { id: "tick", schedule: "* * * * * *", message: "#mtick", to: "telegram:100" };
    const startedAt = Date.now();
    const { store, repliesTo, holderOf } = await startCluster({ config: { cron: { jobs: [job] } } });
    const moreRuns = async (count: number) => {
      const before = repliesTo(100).length;
      await eventually(() => expect(repliesTo(100).length).toBeGreaterThanOrEqual(before + count));
    };

    await moreRuns(4);
    (await holderOf("cron:tick")).child.kill("SIGKILL");
    await moreRuns(3);

    const replies = repliesTo(100).length;
    const runs = (await store.seen()).filter(({ id }) => id.startsWith("cron:tick:")).length;
    expect(runs).toBeLessThanOrEqual(Math.ceil((Date.now() - startedAt) / 1000));
    // The kill may repeat one send.
    expect(replies).toBeLessThanOrEqual(runs + 1);
  });
});
