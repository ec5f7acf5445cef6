import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Client } from "pg";
import { onTestFinished } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import type { Store } from "../../src/store/port.ts";
import { all } from "../support/lists.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { listenForTest } from "../support/servers.ts";

/** Set by scripts/with-postgres.sh. Without it these tests are skipped. */
export const serverUrl = process.env.HAWSER_TEST_POSTGRES ?? "";

export async function sql(url: string, text: string, values?: unknown[]) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** An empty database that lasts for one test. */
export async function newDatabase(options = "") {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await sql(serverUrl, `create database ${name} ${options}`);
  onTestFinished(async () => {
    await sql(serverUrl, `drop database ${name} with (force)`);
  });
  return Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
}

/** A server that one test has to itself, and so may stop. */
export async function ownServer() {
  const script = `console.log(JSON.stringify([process.env.HAWSER_TEST_POSTGRES, process.env.HAWSER_TEST_POSTGRES_RUN]));
    process.stdin.resume();`;
  const child = spawn("scripts/with-postgres.sh", [process.execPath, "-e", script], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.stdin.end();
    await exited;
  });
  const [line] = await once(createInterface(child.stdout), "line");
  const [url, run] = JSON.parse(line) as [string, string];
  return { url, control: (...args: string[]) => promisify(execFile)(run, ["pg_ctl", "-l", "log", ...args]) };
}

/** Opens a store for one test, with a host that notes what it is told. */
export async function opened(store: Store, clock = systemClock) {
  const told = { lanes: [] as string[], tables: [] as string[], log: [] as string[] };
  const host = {
    clock,
    log: recordingLogger(told.log),
    laneChanged: (lane: string) => void told.lanes.push(lane),
    recordsChanged: (table: string) => void told.tables.push(table),
  };
  await store.open(host);
  onTestFinished(() => store.close());
  return Object.assign(store, { told, host });
}

/** A network between one gateway and the database, which a test can break. */
export async function faultyNetwork(url: string) {
  const { hostname, port } = new URL(url);
  const events = new EventEmitter();
  const links = new Set<{ lose: Set<string>; cut(): void }>();
  let down = false;

  const server = createServer((gateway) => {
    if (down) return void gateway.destroy();
    const database = connect(Number(port), hostname);
    const link = { lose: new Set<string>(), cut: () => [gateway, database].forEach((socket) => socket.destroy()) };
    links.add(link);
    for (const [from, to, what] of [
      [gateway, database, "requests"],
      [database, gateway, "answers"],
    ] as const) {
      from.setNoDelay();
      from.on("data", (data) => (link.lose.has(what) ? events.emit("lost", String(data)) : to.write(data)));
      from.on("close", () => link.lose.has(what) || to.end());
      from.on("error", () => {});
    }
  });
  const ownPort = await listenForTest(server);
  const cut = () => links.forEach((link) => link.cut());
  onTestFinished(cut);

  return {
    url: Object.assign(new URL(url), { host: `127.0.0.1:${ownPort}` }).href,
    /** Ends the present connections. */
    cut,
    /** Whether new connections are turned away. */
    setDown: (value: boolean) => void (down = value),
    /** On the present connections these vanish from now on, and so does the news that their sender has closed. */
    lose: (...what: ("requests" | "answers")[]) => links.forEach((link) => what.forEach((one) => link.lose.add(one))),
    /** Resolves when something that holds `text` has vanished. */
    lost: (text: string) =>
      new Promise<void>((resolve) => events.on("lost", (data: string) => data.includes(text) && resolve())),
  };
}

export const entry = (id: string, text = id) => ({
  type: "message",
  id,
  timestamp: "2026-01-01T00:00:00.000Z",
  message: { role: "user", content: text },
});

export const entryIds = async (store: Store, name: string) =>
  (await all(store.entries(name, "oldest-first"))).map(({ id }) => id);
