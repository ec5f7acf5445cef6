// A host's program on the built package, with a bot on each platform and a refund that needs approval.
import { appendFileSync } from "node:fs";
import { z } from "zod";
import { discord } from "../../dist/adapters/discord/index.js";
import { slack } from "../../dist/adapters/slack/index.js";
import { telegram } from "../../dist/adapters/telegram/index.js";
import { createGateway } from "../../dist/src/index.js";
import { postgresStore } from "../../dist/src/store/postgres/index.js";
import { scriptedModel } from "../../dist/src/testing/index.js";

const { config, stateDir, url, bots, ledger } = JSON.parse(process.argv[2]);

const agent = scriptedModel(({ messages }) => {
  const [last] = messages.at(-1).content;
  if (last.type === "tool-result") return `Result: ${JSON.stringify(last.output.value)}`;
  const order = /refund (\S+)/.exec(last.text)?.[1];
  return order ? { calls: [{ name: "refund", input: { order } }] } : "Hello";
});

const refund = {
  inputSchema: z.object({ order: z.string() }),
  needsApproval: true,
  execute({ order }) {
    appendFileSync(ledger, `${order}\n`);
    return `paid ${order}`;
  },
};

const logger = { info: console.log, warn: console.log, error: console.log };
const store = url && postgresStore({ url });
const gateway = createGateway({ config, stateDir, store, agent, tools: { refund }, logger, api: false });
const adapters = [telegram(bots.telegram), discord(bots.discord), slack(bots.slack)];
for (const connection of await Promise.all(adapters.map((adapter) => gateway.connect(adapter))))
  if (!connection.ok) throw connection.error;
console.log("All bots are connected.");
