// What 100,000 scheduled messages and 10,000 open approvals add to the start, to memory and to a turn, and what
// declaring state costs a turn that does not use it. Each figure is from a process of its own, on the file store.
//
//   node bench/schedule.mjs [postgres://…  an empty database, to use in place of files]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGateway } from "hawser";
import { FakeChannel } from "hawser/testing";
import { z } from "zod";

const [SCHEDULED, APPROVALS, TURNS, IN_FLIGHT] = [100_000, 10_000, 10_000, 50];
const DAY = 86_400_000;

async function open(stateDir, url, state) {
  const refund = { inputSchema: z.object({ order: z.string() }), needsApproval: true, execute: () => "paid" };
  const agent = async ({ text, tools }) => (
    text === "refund" && (await tools.refund.execute({ order: "A-1042" })),
    "ok"
  );
  const gateway = createGateway({ stateDir, agent, tools: { refund }, state, api: false, config: { store: { url } } });
  const channel = new FakeChannel("telegram", { dmPolicy: "open" });
  channel.send = async () => {};
  await gateway.connect(channel);
  const say = (peerId, text) => channel.deliver({ origin: { chatType: "direct", peerId, chatId: peerId }, text });
  async function times(count, work, atOnce = IN_FLIGHT) {
    for (let done = 0; done < count; done += atOnce) {
      await Promise.all(Array.from({ length: atOnce }, (_, index) => work(done + index)));
      await gateway.idle();
    }
  }
  return { gateway, say, times };
}

const STEPS = {
  /** Both stores get the same sessions, so that only the approvals and the schedule differ. */
  async fill(stateDir, url, isFull) {
    const { gateway, say, times } = await open(stateDir, url);
    await times(APPROVALS, (n) => say(`customer${n}`, isFull ? "refund" : "hello"), 200);
    const text = (n) => `Your order ${n} should have arrived by now. Is everything as you expected?`;
    const at = (n) => new Date(Date.now() + DAY + n * 1000);
    if (isFull)
      await times(SCHEDULED, (n) => gateway.send(`telegram:customer${n % APPROVALS}`, text(n), { at: at(n) }), 2000);
    await gateway.close();
    return {};
  },

  async measure(stateDir, url, hasState) {
    const began = performance.now();
    const schema = z.object({ items: z.array(z.string()).default([]) });
    const { gateway, say, times } = await open(stateDir, url, hasState && { session: schema, person: schema });
    const startMs = Math.round(performance.now() - began);
    globalThis.gc();
    const { rss, heapUsed } = process.memoryUsage();
    await times(TURNS / 5, (n) => say(`user${n % 1000}`, "hello"));
    const before = process.cpuUsage();
    await times(TURNS, (n) => say(`user${n % 1000}`, "hello"));
    const { user, system } = process.cpuUsage(before);
    await gateway.close();
    const megabytes = (bytes) => Math.round(bytes / 1e6);
    return {
      startMs,
      rssMb: megabytes(rss),
      heapMb: megabytes(heapUsed),
      cpuUsPerTurn: Math.round((user + system) / TURNS),
    };
  },
};

if (process.argv[2] in STEPS) {
  const [stateDir, url, flag] = JSON.parse(process.argv[3]);
  console.log(JSON.stringify(await STEPS[process.argv[2]](stateDir, url ?? undefined, flag ?? undefined)));
} else {
  const step = (name, ...args) =>
    JSON.parse(execFileSync(process.execPath, ["--expose-gc", process.argv[1], name, JSON.stringify(args)]));
  const url = process.argv[2];
  const figures = {};
  for (const [name, isFull, hasState] of url
    ? [["without"], ["with", true]]
    : [["without"], ["unusedState", false, true], ["with", true]]) {
    const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
    step("fill", stateDir, url, isFull);
    figures[name] = step("measure", stateDir, url, hasState);
    rmSync(stateDir, { recursive: true });
  }
  console.log(JSON.stringify(figures, null, 2));
}
