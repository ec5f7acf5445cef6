import { describe, expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../rig/discord.mjs";
import { eventually } from "../support/waiting.ts";
import { dmKey, startCluster, type Cluster } from "./cluster.ts";
import { serverUrl } from "./support.ts";

const user = 100;

/** Leaves a turn waiting on the model, in a gateway other than the one that receives commands. */
async function hangTurnElsewhere({ telegram, model, runElsewhere }: Cluster, key: string) {
  model.hold();
  await runElsewhere([key], () => telegram.dm(user, "#mfirst"));
}

describe.skipIf(!serverUrl)("across gateways", { timeout: 120_000 }, () => {
  test.each(["/stop", "/new"])("%s interrupts a turn, and nothing of that turn is heard", async (command) => {
    const cluster = await startCluster();
    const { telegram, model, store, repliesTo } = cluster;
    await hangTurnElsewhere(cluster, dmKey(user));
    const before = await store.row(dmKey(user));

    telegram.dm(user, command);
    await eventually(() => expect(repliesTo(user)).toHaveLength(1));
    model.release();
    telegram.dm(user, "#msecond");
    await eventually(() => expect(repliesTo(user)).toContain("re: msecond"));
    await eventually(async () => expect(await store.lanes()).toEqual([]));

    expect(repliesTo(user)).toHaveLength(2);
    expect((await store.row(dmKey(user)))!.sessionId === before!.sessionId).toBe(command === "/stop");
  });

  test("a dock moves the answer of a running turn", async () => {
    const discord = await startDiscord();
    onTestFinished(() => discord.close());
    const identityLinks = { ann: [`telegram:${user}`, "discord:200"] };
    const cluster = await startCluster({
      config: { session: { identityLinks }, channels: { discord: { ...discord.config, dmPolicy: "open" } } },
    });
    await discord.ready;
    await hangTurnElsewhere(cluster, "agent:main:direct:ann");

    cluster.telegram.dm(user, "/dock_discord");
    await eventually(() => expect(cluster.repliesTo(user)).toHaveLength(1));
    cluster.model.release();
    await eventually(() => expect(discord.sent.map(({ text }) => text)).toContain("re: mfirst"));
    await eventually(async () => expect(await cluster.store.lanes()).toEqual([]));
    expect(cluster.repliesTo(user)).toHaveLength(1);
  });

  test("a cron job fires once each time it is due, and goes on when two of three gateways die", async () => {
    const job = { id: "tick", schedule: "* * * * * *", message: "#mtick", to: `telegram:${user}` };
    const startedAt = Date.now();
    const { store, repliesTo, gateways } = await startCluster({ config: { cron: { jobs: [job] } } });
    const moreRuns = async (count: number) => {
      const before = repliesTo(user).length;
      await eventually(() => expect(repliesTo(user).length).toBeGreaterThanOrEqual(before + count));
    };

    await moreRuns(4);
    for (const { child } of gateways.slice(1)) child.kill("SIGKILL");
    await moreRuns(3);

    const replies = repliesTo(user).length;
    const runs = (await store.seen()).filter(({ id }) => id.startsWith("cron:tick:")).length;
    expect(runs).toBeLessThanOrEqual(Math.ceil((Date.now() - startedAt) / 1000));
    // The kill may repeat one send.
    expect(replies).toBeLessThanOrEqual(runs + 1);
  });
});
