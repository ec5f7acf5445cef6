// What `hawser start` costs with an empty config: CPU time until it is ready, and memory when idle. Linux only.
//   node bench/start-up.mjs [another built checkout to compare with]…
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "./median.mjs";

const SAMPLES = 9;
/** Long enough for the runtime to hand back start-up garbage. */
const IDLE_MS = 15_000;

async function start(checkout) {
  const HOME = mkdtempSync(join(tmpdir(), "hawser-bench-"));
  const began = performance.now();
  const options = { env: { HOME }, stdio: ["ignore", "pipe", "ignore"] };
  const child = spawn(process.execPath, [join(checkout, "dist/src/cli/main.js"), "start"], options);
  await once(child.stdout, "data");
  const ms = performance.now() - began;
  const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
  async function stop() {
    const megabytes = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1] / 1024;
    child.kill();
    await once(child, "close");
    rmSync(HOME, { recursive: true });
    return megabytes;
  }
  return { ms, cpuMs: (user + system) * 10, stop };
}

const checkouts = [join(import.meta.dirname, ".."), ...process.argv.slice(2)];
const runs = checkouts.map(() => []);
for (let sample = 0; sample < SAMPLES; sample++)
  for (const [index, checkout] of checkouts.entries()) runs[index].push(await start(checkout));
await sleep(IDLE_MS);
for (const [index, checkout] of checkouts.entries()) {
  const [ms, cpuMs] = ["ms", "cpuMs"].map((key) => Math.round(median(runs[index].map((run) => run[key]))));
  const idleMegabytes = +median(await Promise.all(runs[index].map((run) => run.stop()))).toFixed(1);
  console.log(JSON.stringify({ checkout, ms, cpuMs, idleMegabytes }));
}
