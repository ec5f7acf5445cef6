// npm run test:flood [-- <words from a flood's name>]
import { floodRun } from "./flood-run.mjs";
import { FLOODS } from "./floods.mjs";

const LONGEST_WAIT_MS = 5000;

const chosen = Object.entries(FLOODS).filter(([name]) => name.includes(process.argv[2] ?? ""));
if (chosen.length === 0) throw new Error(`There is no such flood. These exist:\n${Object.keys(FLOODS).join("\n")}`);

for (const [name, flood] of chosen) {
  try {
    const { flooded, sent, longestWaitMs, restartMs } = await floodRun(flood);
    const ok = longestWaitMs <= LONGEST_WAIT_MS;
    console.log(JSON.stringify({ ok, name, flooded, replies: sent.length, longestWaitMs, restartMs }));
    if (!ok) process.exitCode = 1;
  } catch (error) {
    console.log(JSON.stringify({ ok: false, name, error: error.message }));
    process.exitCode = 1;
  }
}
