import { describe, expect, test } from "vitest";
import { textOf, transcriptName } from "../../src/sessions/transcript.ts";
import { all, range } from "../support/lists.ts";
import { eventually } from "../support/waiting.ts";
import { dmKey, startCluster, type Cluster } from "./cluster.ts";
import { ownServer, serverUrl } from "./support.ts";

const USERS = range(30).map((n) => 100 + n);

/** Everyone writes several messages before, during and after a fault, without waiting for the answers. */
async function underLoad(cluster: Cluster, fault: () => unknown, repair?: () => unknown) {
  const { telegram, store, repliesTo } = cluster;
  let rounds = 0;
  const write = (count: number) => {
    for (const end = rounds + count; rounds < end; rounds++) {
      for (const user of USERS) telegram.dm(user, `#m${user}x${rounds}`);
    }
  };
  const markers = (user: number) => range(rounds).map((round) => `m${user}x${round}`);
  const allAnswered = () =>
    eventually(() => {
      for (const user of USERS) expect([...new Set(repliesTo(user))]).toEqual(markers(user).map((m) => `re: ${m}`));
    });

  await cluster.runElsewhere(USERS.slice(10).map(dmKey), () => write(6));
  await eventually(() => expect(telegram.sent.length).toBeGreaterThan(USERS.length));
  await fault();
  write(3);
  await allAnswered();
  await repair?.();
  write(3);
  await allAnswered();
  await eventually(async () => expect(await store.lanes()).toEqual([]));

  for (const user of USERS) {
    const row = (await store.row(dmKey(user)))!;
    const entries = await all(store.entries(transcriptName(row), "oldest-first"));
    const history = entries.flatMap(({ message }) => (message ? [textOf(message)] : []));
    expect(history).toEqual(markers(user).flatMap((m) => [`#${m}`, `re: ${m}`]));
  }
  return { mostRepeats: Math.max(...USERS.map((user) => repliesTo(user).length - rounds)) };
}

// A fault may repeat the one send to each chat that the platform had taken and the store had not yet recorded.
describe.skipIf(!serverUrl)("three gateways under load", { timeout: 120_000 }, () => {
  const start = (url?: string) => startCluster({ url, modelDelayMs: 30 });

  test("answer everything once and in order, while only one polls", async () => {
    const cluster = await start();
    expect(await underLoad(cluster, () => {})).toEqual({ mostRepeats: 0 });
    expect(cluster.gateways.filter((gateway) => gateway.polls() > 0)).toHaveLength(1);
  });

  test("lose nothing when the poller is killed", async () => {
    const cluster = await start();
    const { mostRepeats } = await underLoad(cluster, () => cluster.firstPoller().child.kill("SIGKILL"));
    expect(mostRepeats).toBeLessThanOrEqual(1);
    expect(cluster.gateways.filter((gateway) => gateway.polls() > 0)).toHaveLength(2);
  });

  test("lose nothing when the other two are killed", async () => {
    const cluster = await start();
    const others = cluster.gateways.filter((gateway) => gateway !== cluster.firstPoller());
    const { mostRepeats } = await underLoad(cluster, () => others.forEach(({ child }) => child.kill("SIGKILL")));
    expect(mostRepeats).toBeLessThanOrEqual(1);
  });

  test("repeat nothing when the poller is asked to stop", async () => {
    const cluster = await start();
    const { child, exited } = cluster.firstPoller();
    expect(await underLoad(cluster, () => child.kill("SIGTERM"))).toEqual({ mostRepeats: 0 });
    expect(await exited).toEqual([0, null]);
  });

  test("carry on without a frozen poller, which does no harm when it wakes", async () => {
    const cluster = await start();
    const { child, output } = cluster.firstPoller();
    const { mostRepeats } = await underLoad(
      cluster,
      () => child.kill("SIGSTOP"),
      async () => {
        child.kill("SIGCONT");
        await eventually(() => expect(output()).toContain("Reconnected"));
      },
    );
    expect(mostRepeats).toBeLessThanOrEqual(1);
  });

  test.each(["fast", "immediate"])("lose nothing when the database restarts (%s)", async (mode) => {
    const server = await ownServer();
    const cluster = await start(server.url);
    const { mostRepeats } = await underLoad(cluster, () => server.control("restart", "-m", mode));
    expect(mostRepeats).toBeLessThanOrEqual(1);
    for (const { child, output } of cluster.gateways) {
      expect(child.exitCode).toBeNull();
      expect(output()).not.toContain(new URL(server.url).password);
    }
  });
});
