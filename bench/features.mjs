// Times every feature at a usual size and at ten times it, and prints a JSON line for each feature, store and size (Linux only).
//
//   scripts/with-postgres.sh node bench/features.mjs [--sessions 1500] [--store files|postgres] [--only <regex>]
//
// The store always grows tenfold. A feature's `job` says what else does: nothing ("same"), its own input ("input"), or
// the store that it must read whole ("store"). So `cpuRatio` should be near 1 for the first, and at most 10 for the others.
//
//   ms, cpuMs              a median run. The CPU is that of this process, the CLI and the database together
//   storeCalls, itemsRead  what the running gateway asked of its store, and the rows, entries and names that it got
//   firstMs, otherTurnMs   the first run, and another person's slowest turn during it
//   cpuRatio               on the line of the larger size: its CPU against the smaller one's
//
// The gateway runs in this process. The stores, the API, the CLI and the MCP server are real. The platforms, the model,
// the transcription server and the CLI backend's program are stand-ins. A run that did not do its work gives an `error`.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { BACKGROUND } from "./features/background.mjs";
import { CHAT } from "./features/chat.mjs";
import { CLI, EMPTYING_CLI, STOPPED_CLI } from "./features/cli.mjs";
import { HTTP } from "./features/http.mjs";
import { LIBRARY } from "./features/library.mjs";
import { MCP } from "./features/mcp.mjs";
import { MODELS } from "./features/models.mjs";
import { PAGE } from "./features/page.mjs";
import { measure, round } from "./features/measure.mjs";
import { World } from "./features/world.mjs";

const text = { type: "string" };
const { values: options } = parseArgs({
  options: { sessions: { ...text, default: "1500" }, store: text, only: { ...text, default: "" }, scale: text },
});

/** In this order, since the last ones stop the gateway and empty the store. */
const FEATURES = [
  ["chat", CHAT],
  ["chat", MCP],
  ["chat", MODELS],
  ["library", LIBRARY],
  ["library", BACKGROUND],
  ["http", HTTP],
  ["http", PAGE],
  ["cli", CLI],
  ["stopped cli", STOPPED_CLI],
  ["cli", EMPTYING_CLI],
]
  .flatMap(([through, features]) =>
    Object.entries(features).map(([name, feature]) => ({ name: `${through}: ${name}`, job: "same", ...feature })),
  )
  .filter(({ name }) => new RegExp(options.only).test(name));

async function measureAll(store, scale) {
  const world = new World(store, Number(options.sessions) * scale, scale);
  try {
    await world.fill();
    for (const { name, job, ...feature } of FEATURES) {
      if (feature.store && feature.store !== store) continue;
      const figures = await measure(world, feature).catch((error) => ({ error: error.message }));
      console.log(JSON.stringify({ feature: name, store, scale, job, ...figures }));
    }
  } finally {
    await world.close();
  }
}

/** Each size gets a process of its own, so that neither inherits the other's compiled code or heap. */
function inProcess(store, scale) {
  const args = [...process.execArgv, ...process.argv.slice(1), "--store", store, "--scale", scale];
  const output = execFileSync(process.execPath, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  return output.split("\n").filter(Boolean).map(JSON.parse);
}

if (options.scale) await measureAll(options.store, Number(options.scale));
else {
  const stores = options.store ? [options.store] : process.env.HAWSER_TEST_POSTGRES ? ["files", "postgres"] : ["files"];
  for (const store of stores) {
    const [usual, tenfold] = [inProcess(store, "1"), inProcess(store, "10")];
    for (const [index, small] of usual.entries()) {
      const large = tenfold[index];
      console.log(JSON.stringify(small));
      console.log(JSON.stringify({ ...large, cpuRatio: round(large.cpuMs / small.cpuMs) }));
      if (small.error ?? large.error) process.exitCode = 1;
    }
  }
}
