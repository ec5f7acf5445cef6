// Measures Hawser and its peers side by side. Subjects take turns within each round, and the medians are compared.
//
//   npm run bench [-- --rounds 3] [-- --chart docs/benchmarks.svg]
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { chart } from "./chart.mjs";
import { quantile } from "./end-to-end.mjs";
import { installPeers } from "./install-peers.mjs";

const { values } = parseArgs({ options: { rounds: { type: "string", default: "3" }, chart: { type: "string" } } });
const rounds = Number(values.rounds);

installPeers();

/** Returns a way to ask for the median of a figure over one subject's runs. */
function measure(script, subjects, count, nodeFlags = []) {
  const runs = Object.fromEntries(Object.keys(subjects).map((name) => [name, []]));
  for (let round = 1; round <= count; round++) {
    for (const [name, args] of Object.entries(subjects)) {
      const command = [...nodeFlags, `bench/${script}`, ...args.split(" ")];
      const output = execFileSync(process.execPath, command, { encoding: "utf8" });
      console.error(`round ${round}, ${name}: ${output.trim()}`);
      runs[name].push(JSON.parse(output));
    }
  }
  return (name, figure) => quantile(runs[name].map(figure), 0.5);
}

const endToEnd = measure(
  "end-to-end.mjs",
  {
    floor: "--kind floor --sessions 5000 --users 200 --json",
    hawser: "--kind hawser --sessions 5000 --users 200 --json",
    streaming: "--kind hawser --sessions 5000 --users 200 --idle 0 --samples 3 --streaming --json",
    large: "--kind hawser --sessions 100000 --users 200 --idle 5 --samples 3 --json",
  },
  rounds,
);
// These runs are short, and so noisier.
const inProcess = measure("in-process.mjs", { hawser: "hawser", grammy: "grammy", "chat-sdk": "chat-sdk" }, rounds * 3);
const million = measure("in-process.mjs", { hawser: "hawser --turns 1000000" }, 1, ["--expose-gc"]);
// This script runs its own rounds.
const agent = measure("agent-bench.mjs", { all: `--rounds ${rounds}` }, 1);
const agentCpu = (subject) => agent("all", (run) => run.cpuMsPerTurn[subject]);

const throughput = (run) => run.load200.turnsPerSecond;
const start = (run) => run.firstStatus.p50;
const turns = (run) => run.turnsPerSecond;
const againstFloor = (title, figure, target) => [title, endToEnd("hawser", figure), endToEnd("floor", figure), target];
const rows = [
  againstFloor("Turns a second, 200 users", throughput, "≥ 0.7"),
  ["The same with streaming on", endToEnd("streaming", throughput), endToEnd("floor", throughput), "≥ 0.6"],
  againstFloor("Turn, median ms", (run) => run.turn.p50, "≤ 3"),
  againstFloor("`/status`, median ms", (run) => run.status.p50, "≤ 3"),
  againstFloor("Start to first reply, ms", start, "≤ 6"),
  [
    "`hawser sessions --json` against the floor's start, ms",
    endToEnd("hawser", (run) => run.list.p50),
    endToEnd("floor", start),
    "≤ 4",
  ],
  againstFloor("Idle memory, MB", (run) => run.idleRssMb, "≤ 1.6"),
  [
    "Turns a second at 100,000 sessions, against 5,000",
    endToEnd("large", throughput),
    endToEnd("hawser", throughput),
    "≥ 0.8",
  ],
  [
    "In process against grammY's file sessions, turns a second",
    inProcess("hawser", turns),
    inProcess("grammy", turns),
    "≥ 2.5",
  ],
  ["In process against Chat SDK, turns a second", inProcess("hawser", turns), inProcess("chat-sdk", turns), "≥ 5"],
  ["A streamed turn with a tool against `streamText`, CPU ms", agentCpu("hawser"), agentCpu("peer"), "≤ 0.33"],
  [
    "The largest heap in a million turns, against the heap after 200,000, MB",
    million("hawser", ({ heapMb }) => Math.max(...heapMb.slice(2))),
    million("hawser", ({ heapMb }) => heapMb[1]),
    "≤ 1.2",
  ],
];

console.log("| Measure | Hawser | Against | Ratio | Target |\n|---|--:|--:|--:|---|");
for (const [title, own, other, target] of rows) {
  const [ratio, bound] = [own / other, Number(target.slice(2))];
  const isMet = target.startsWith("≥") ? ratio >= bound : ratio <= bound;
  console.log(`| ${title} | ${own} | ${other} | ${ratio.toFixed(2)} | ${target}${isMet ? "" : ", missed"} |`);
}

if (values.chart) {
  const panels = {
    "End to end, turns a second": {
      "Bare loop (stores nothing)": endToEnd("floor", throughput),
      "Hawser, 5,000 sessions": endToEnd("hawser", throughput),
      "Hawser, 100,000 sessions": endToEnd("large", throughput),
    },
    "In process, turns a second": {
      "Hawser (synced to disk)": inProcess("hawser", turns),
      "grammY files (not synced)": inProcess("grammy", turns),
      "Chat SDK (memory)": inProcess("chat-sdk", turns),
    },
  };
  writeFileSync(values.chart, chart(panels));
}
