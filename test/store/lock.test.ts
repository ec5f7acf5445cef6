import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setImmediate } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { lockByFolder } from "../../src/store/files/lock/by-folder.ts";
import { lock } from "../../src/store/files/lock/index.ts";
import * as socket from "../../src/store/files/lock/socket.ts";
import { tempDir } from "../support/temp.ts";
import { testHost } from "./support.ts";

const BUILT = new URL("../../dist/src/store/files/lock/index.js", import.meta.url).href;
const CONTAINER = ["unshare", "--map-root-user", "--pid", "--net", "--mount-proc", "--kill-child"];
const hasContainers = spawnSync(CONTAINER[0]!, [...CONTAINER.slice(1), "true"]).status === 0;

/** Another process, which tries for the lock each time it is asked and never gives it back. */
async function rival(path: string, prefix: string[] = []) {
  const script = `const { lock } = await import(${JSON.stringify(BUILT)});
    process.stdin.on("data", async () => console.log(Boolean(await lock(process.argv[1]))));
    console.log("ready");`;
  const [command, ...args] = [...prefix, process.execPath, "--input-type=module", "-e", script, path];
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const kill = () => (child.kill("SIGKILL"), closed);
  onTestFinished(() => kill().then(() => {}));
  await lines.next();
  return { child, kill, tries: async () => (child.stdin.write("\n"), (await lines.next()).value === "true") };
}

function lockIn(...folders: string[]) {
  const folder = join(tempDir(), ...folders);
  mkdirSync(folder, { recursive: true });
  return join(folder, "lock");
}

describe.for([
  ["a short path", []],
  ["a path longer than a socket's address", ["状态".repeat(30), "x".repeat(200)]],
] as const)("on %s", ([, folders]) => {
  test("a holder keeps others out until it is killed", async () => {
    const path = lockIn(...folders);
    const holder = await rival(path);
    expect(await holder.tries()).toBe(true);
    expect(await lock(path)).toBeUndefined();
    const unlockBeside = await lock(`${path}2`);
    unlockBeside!();
    await holder.kill();
    const unlock = await lock(path);
    expect(await lock(path)).toBeUndefined();
    unlock!();
    expect(await (await rival(path)).tries()).toBe(true);
  });

  test.runIf(hasContainers)("so does one with its own process ids and network", async () => {
    const path = lockIn(...folders);
    const [first, second] = await Promise.all([rival(path, CONTAINER), rival(path, CONTAINER)]);
    expect([await first.tries(), await second.tries(), await lock(path)]).toEqual([true, false, undefined]);
    await first.kill();
    // The kernel may close a dying process's output before its socket.
    await vi.waitFor(async () => expect(await second.tries()).toBe(true));
  });
});

test.skipIf(process.platform === "win32")("a frozen holder keeps the lock, however often it is asked", async () => {
  const path = lockIn();
  const holder = await rival(path);
  await holder.tries();
  holder.child.kill("SIGSTOP");
  for (let asked = 0; asked < 600; asked++) expect(await lock(path)).toBeUndefined();
});

test("of those who rush for a dead holder's lock, exactly one gets it", async () => {
  const path = lockIn();
  let rivals = await Promise.all(Array.from({ length: 5 }, () => rival(path)));
  while (rivals.length > 0) {
    const results = await Promise.all(rivals.map((each) => each.tries()));
    expect(results.filter(Boolean)).toHaveLength(1);
    await rivals[results.indexOf(true)]!.kill();
    rivals = rivals.filter((_, index) => !results[index]);
  }
  const unlocks = (await Promise.all(Array.from({ length: 20 }, () => lock(path)))).filter(Boolean);
  expect(unlocks).toHaveLength(1);
  unlocks[0]!();
  expect(readdirSync(join(path, "..")).filter((name) => name !== "lock")).toEqual([]);
});

test.runIf(process.platform === "linux")("where no socket can be made, a heartbeat stands in", async () => {
  const noSockets = vi.spyOn(socket, "startListening").mockResolvedValue(undefined);
  onTestFinished(() => noSockets.mockRestore());
  const path = lockIn();
  const [holder, other] = [testHost(), testHost()];
  async function tryWhile(...running: (typeof holder)[]) {
    const state = { isOver: false };
    const result = lockByFolder(path, other.clock).finally(() => (state.isOver = true));
    for (; !state.isOver; await setImmediate()) for (const host of running) host.fire();
    return result;
  }
  expect(await lockByFolder(path, holder.clock)).toBeDefined();
  expect(await tryWhile(holder, other)).toBeUndefined();
  expect(await tryWhile(other)).toBeDefined();
});
