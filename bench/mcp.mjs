// The gateway's CPU time for a turn with no MCP server, with one that is not called, and with small and large results.
import assert from "node:assert";
import { join } from "node:path";
import { chat, scriptedModel } from "../dist/src/testing/index.js";

const args = [join(import.meta.dirname, "../test/mcp/shop.mjs")];
const servers = { shop: { command: process.execPath, args, env: { LEDGER: "/dev/null" } } };

async function measure(name, turns, servers, item) {
  const agent = scriptedModel(({ messages }) =>
    item && messages.at(-1).role === "user" ? { calls: [{ name: "shop__stock", input: { item } }] } : "Done.",
  );
  const { alice, gateway } = await chat({ owner: ["telegram:alice"], mcp: { servers } }, { agent });
  const owner = alice.on("telegram");
  await owner.says("warm up");
  const before = process.cpuUsage();
  for (let turn = 0; turn < turns; turn++) assert.match(await owner.says("/new how is the stock?"), /Done\.$/);
  const { user, system } = process.cpuUsage(before);
  if (item) assert.match(JSON.stringify(agent.requests.at(-1).messages), /3 of rope/);
  console.log(JSON.stringify({ name, cpuMsPerTurn: +((user + system) / 1000 / turns).toFixed(2) }));
  await gateway.close();
}

await measure("warm-up", 500, {});
await measure("no server", 500, {});
await measure("a server, not called", 500, servers);
await measure("a small call", 500, servers, "rope");
await measure("a call with 100 KB each way", 50, servers, "rope ".repeat(20_000));
