// What one feature costs: time, CPU, work asked of the store, and how long it keeps another person waiting.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../median.mjs";

const MOST_RUNS = 7;
const ENOUGH_MS = 250;
const BYSTANDER_REST_MS = 20;

export const round = (number) => Math.round(number * 10) / 10;

const read = (path) => readFileSync(path, "utf8");

/** Of the children that have ended. */
function endedChildrenCpuMs(pid) {
  const [user, system] = read(`/proc/${pid}/stat`).split(") ").pop().split(" ").slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

function databaseCpuMs() {
  const pid = parseInt(read(join(dirname(process.env.HAWSER_TEST_POSTGRES_RUN), "data/postmaster.pid")));
  let ms = endedChildrenCpuMs(pid);
  for (const child of read(`/proc/${pid}/task/${pid}/children`).split(" ").filter(Boolean)) {
    try {
      ms += parseInt(read(`/proc/${child}/schedstat`)) / 1e6;
    } catch {
      // It ended meanwhile.
    }
  }
  return ms;
}

function counters({ url, work }) {
  const { user, system } = process.cpuUsage();
  const cpuMs = (user + system) / 1000 + endedChildrenCpuMs("self") + (url ? databaseCpuMs() : 0);
  return { ms: performance.now(), cpuMs, ...work };
}

async function costOf(world, run) {
  const before = counters(world);
  const result = await run();
  const cost = Object.entries(counters(world)).map(([name, value]) => [name, value - before[name]]);
  return { result, cost: Object.fromEntries(cost) };
}

/** Each turn is timed from when it was due, so a blocked event loop counts too. */
async function slowestTurnWhile(world, work) {
  let [slowest, isOver] = [0, false];
  const began = performance.now();
  const end = () => (isOver = true);
  work.then(end, end);
  while (!isOver) {
    // They write less often as time goes by, so that their turns add little to a long job's figures.
    const restMs = BYSTANDER_REST_MS + (performance.now() - began) / 50;
    const due = performance.now() + restMs;
    await sleep(restMs);
    await world.bystander.asks("hello");
    slowest = Math.max(slowest, performance.now() - due);
  }
  return round(slowest);
}

/**
 * `prepare` gives `run` its second argument. `check` gets both of those and the result, and throws unless the work was
 * done. Only `run` is timed. The first run loads the feature's code, and has another person chatting beside it. The
 * other figures are medians of the later runs, or the first's if it runs only `once`.
 */
export async function measure(world, { setup, prepare, run, check, once, isStopped }) {
  await (isStopped ? world.stop() : world.start(setup));
  let otherTurnMs;
  async function runOnce({ hasBystander }) {
    world.forgetLastRun();
    const input = await prepare?.(world);
    const running = costOf(world, () => run(world, input));
    if (hasBystander) otherTurnMs = await slowestTurnWhile(world, running);
    const { result, cost } = await running;
    await check?.(world, input, result);
    return cost;
  }
  const first = await runOnce({ hasBystander: !isStopped });
  const costs = once ? [first] : [];
  const deadline = performance.now() + ENOUGH_MS;
  while (costs.length === 0 || (!once && costs.length < MOST_RUNS && performance.now() < deadline))
    costs.push(await runOnce({ hasBystander: false }));
  const middle = (name) => [name, round(median(costs.map((cost) => cost[name])))];
  return { ...Object.fromEntries(Object.keys(first).map(middle)), firstMs: round(first.ms), otherTurnMs };
}
