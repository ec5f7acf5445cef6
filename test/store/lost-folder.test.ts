// A gateway whose folder is no longer its own must not look healthy.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { MINUTE, systemClock } from "../../src/base/clock.ts";
import * as socket from "../../src/store/files/lock/socket.ts";
import { tempDir } from "../support/temp.ts";
import { FakeDisk } from "./fake-disk.ts";
import { idsIn, opened, testHost, turn } from "./support.ts";
import { turns } from "./workload.ts";

test.runIf(process.platform === "linux")("a frozen gateway whose heartbeat lock was taken writes no more", async () => {
  const noSockets = vi.spyOn(socket, "startListening").mockResolvedValue(undefined);
  onTestFinished(() => noSockets.mockRestore());
  const stateDir = tempDir();
  const frozen = await opened({ stateDir });
  await frozen.commit(turn("a", "1"));

  // A second gateway does this after 15 seconds without a beat.
  rmSync(join(stateDir, "agents/main/hawser/lock.held"), { recursive: true });
  const later = vi.spyOn(systemClock, "now").mockReturnValue(Date.now() + MINUTE);
  onTestFinished(() => later.mockRestore());
  const second = await opened({ stateDir });
  await second.commit(turn("b", "2"));
  await second.close();

  const sessions = join(stateDir, "agents/main/sessions");
  const files = () => readdirSync(sessions).map((name) => readFileSync(join(sessions, name), "utf8"));
  const before = files();
  await expect(frozen.commit(turn("a", "lost"))).rejects.toThrow("taken over");
  expect(frozen.fault).toContain("taken over");
  await frozen.close();
  expect(files()).toEqual(before);
  await frozen.open(testHost());
  expect(await frozen.commit(turn("a", "3"))).toBe("committed");
  expect([await idsIn(frozen, "a.jsonl"), await idsIn(frozen, "b.jsonl")]).toEqual([["1", "3"], ["2"]]);
  await frozen.close();
});

test("checkpoints that have failed for a minute show as the store's fault, until one succeeds", async () => {
  const [disk, host] = [new FakeDisk(), testHost()];
  const store = await opened({ disk }, host);
  const checkpointAfter = async (ms: number) => {
    const now = host.clock.now() + ms;
    host.clock.now = () => now;
    host.fire();
    await turns(100);
  };
  await store.commit(turn("a", "1"));
  const refused = vi.spyOn(disk, "replace").mockRejectedValue(new Error("EACCES"));
  await checkpointAfter(0);
  await checkpointAfter(MINUTE / 2);
  expect(store.fault).toBeUndefined();
  await checkpointAfter(MINUTE / 2);
  expect(store.fault).toMatch(/checkpoint.*EACCES/);
  refused.mockRestore();
  await checkpointAfter(0);
  expect(store.fault).toBeUndefined();
});
