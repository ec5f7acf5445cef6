// Three hosts with tools share a database, and each fault strikes while a tool is running.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { transcriptName } from "../../src/sessions/transcript.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { checkHistory } from "../crash/check-history.mjs";
import { checkLedger, note, readLedger } from "../crash/ledger.mjs";
import { spawnHost } from "../crash/spawn-host.mjs";
import { startToolModel } from "../crash/tool-model.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { all, range } from "../support/lists.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { dmKey } from "./cluster.ts";
import { opened, ownServer, serverUrl } from "./support.ts";

/** How many times each fault strikes. Raise it for a long run. */
const ROUNDS = Number(process.env.HAWSER_TEST_FAULT_ROUNDS ?? 1);
const USERS = range(30).map((n) => 100 + n);

async function startHosts() {
  const server = await ownServer();
  const folder = tempDir();
  const ledger = join(folder, "ledger.jsonl");
  writeFileSync(ledger, "");
  const faults: string[] = [];
  const [telegram, model] = await Promise.all([startTelegram(), startToolModel(ledger, faults)]);
  const config = { store: { url: server.url }, session: { reset: { mode: "none" } } };
  const hosts = [];
  onTestFailed(() => hosts.forEach(({ child, stderr }) => console.error(`${child.pid}:\n${stderr}`)));
  onTestFinished(async () => {
    await Promise.all(hosts.map(({ child, ended }) => (child.kill("SIGKILL"), ended)));
    model.close();
    await telegram.close();
  });

  async function addHost() {
    const stateDir = join(folder, String(hosts.length));
    const host = spawnHost(hosts.length, { telegram, model, config, stateDir, ledger });
    hosts.push(host);
    await eventually(() => expect(host.stdout).toContain("connected"));
  }
  await Promise.all(range(3).map(addHost));
  return { server, ledger, faults, telegram, model, hosts, addHost };
}

test.skipIf(!serverUrl)(
  "through kills, freezes and database restarts, no finished tool runs twice and every request is valid",
  { timeout: ROUNDS * 180_000 },
  async () => {
    const { server, ledger, faults, telegram, model, hosts, addHost } = await startHosts();
    const asked = new Map(USERS.map((user) => [user, [] as string[]]));
    let messages = 0;

    const answersTo = (user: number): string[] =>
      telegram.sent.flatMap(({ to, text }) => (to === String(user) && /re: (m\d+)$/.exec(text)?.[1]) || []);
    const allAnswered = () =>
      eventually(() => {
        for (const [user, questions] of asked) expect([...new Set(answersTo(user))]).toEqual(questions);
      });

    /** Everyone writes three messages. Resolves to a host that has just started a slow tool for one of them. */
    async function busyHost() {
      const known = readLedger(ledger).length;
      for (const user of [...USERS, ...USERS, ...USERS]) {
        asked.get(user)!.push(`m${++messages}`);
        telegram.dm(user, `m${messages}`);
      }
      return eventually(() => {
        const starts = readLedger(ledger)
          .slice(known)
          .filter(({ event, tool }) => event === "started" && tool === "ship");
        expect(starts.length).toBeGreaterThan(5);
        return hosts.find(({ child }) => child.pid === starts.at(-1).pid);
      });
    }

    for (const round of range(ROUNDS)) {
      (await busyHost()).child.kill("SIGKILL");
      await Promise.all([allAnswered(), addHost()]);

      const frozen = await busyHost();
      frozen.child.kill("SIGSTOP");
      note(ledger, "frozen", { pid: frozen.child.pid });
      await allAnswered();
      const logged = frozen.stderr.length;
      frozen.child.kill("SIGCONT");
      await eventually(() => expect(frozen.stderr.slice(logged)).toContain("Reconnected"));

      await busyHost();
      await server.control("restart", "-m", round % 2 === 0 ? "immediate" : "fast");
      await allAnswered();
    }

    const store = await opened(postgresStore({ url: server.url }));
    await eventually(async () => expect(await store.lanes()).toEqual([]));
    let repeats = 0;
    for (const [user, questions] of asked) {
      const entries = await all(store.entries(transcriptName((await store.row(dmKey(user)))!), "oldest-first"));
      checkHistory(
        user,
        entries.flatMap(({ message }) => message ?? []),
        questions,
        faults,
      );
      // Each fault may repeat the one send that the platform had taken and the store had not yet recorded.
      expect(answersTo(user).length - questions.length).toBeLessThanOrEqual(3 * ROUNDS);
      repeats += answersTo(user).length - questions.length;
    }
    const effects = checkLedger(ledger, faults);
    if (ROUNDS > 1) console.log({ messages, requests: model.requests(), repeats, ...effects });
    expect(faults).toEqual([]);
    expect(effects.reportedUnknown + effects.repeatedAfterCut).toBeGreaterThan(0);
    expect(hosts.filter(({ child }) => child.exitCode !== null)).toEqual([]);
  },
);
