// Stands in for an agent's CLI. Its first argument is a folder: it does what plan.json there says, and logs each call.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

const [folder, ...args] = process.argv.slice(2);
const plan = JSON.parse(readFileSync(join(folder, "plan.json"), "utf8"));
const {
  stdout,
  stderr = "",
  code = 0,
  sessionId = "X",
  helpers,
  hang,
  flood,
} = args.includes("resume") ? { ...plan, ...plan.onResume } : plan;

const STUBBORN = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 60_000)";
const pids = [process.pid];
for (const detached of helpers ? [false, true] : []) {
  const helper = spawn(process.execPath, ["-e", STUBBORN], { detached, stdio: ["ignore", "inherit", "inherit"] });
  helper.unref();
  pids.push(helper.pid);
}
if (hang) {
  process.on("SIGTERM", () => {});
  setTimeout(() => {}, 60_000);
}
appendFileSync(
  join(folder, "calls.jsonl"),
  `${JSON.stringify({ args, stdin: readFileSync(0, "utf8"), pids, env: process.env })}\n`,
);

const pour = () => process.stdout.write("x".repeat(2 ** 20), pour);
if (flood) pour();
process.stdout.write(stdout ?? JSON.stringify({ session_id: sessionId, result: "done" }));
process.stderr.write(stderr);
process.exitCode = code;
