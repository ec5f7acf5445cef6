import { expect, test } from "vitest";
import { imported } from "./support.ts";

const CONFIG = {
  session: {
    dmScope: "main",
    identityLinks: { ana: ["telegram:1"] },
    reset: { atHour: 4 },
    resetByChannel: { slack: {} },
  },
  commands: { ownerAllowFrom: ["telegram:1"], allowFrom: { "*": ["1"] } },
  channels: {
    telegram: { botToken: "1:a", allowFrom: ["1"], groups: { "-5": { allowFrom: ["1"] } } },
    discord: { accounts: { b: { token: "t", guilds: { 9: { channels: { 50: { users: ["1"] } } } } } } },
  },
  models: {
    providers: { local: { baseUrl: "http://models.example", api: "ollama", models: [{ id: "a", maxTokens: 9 }] } },
  },
  agents: {
    list: [{ id: "main" }],
    defaults: { model: { primary: "local/a" }, models: { "local/a": { alias: "x" } }, heartbeat: { every: "1h" } },
  },
  mcp: { servers: { docs: { command: "docs", env: { A: "${A}" } } } },
};

/** `value` with one part of it replaced, for each part in turn. */
function* withSlip(value: unknown, slip: unknown): Iterable<unknown> {
  if (typeof value !== "object") return;
  for (const [key, part] of Object.entries(value!)) {
    for (const changed of [slip, ...withSlip(part, slip)])
      yield Object.assign(structuredClone(value!), { [key]: changed });
  }
}

test.for([[null], ["two words"], [7], [[]], [{}]])(
  "with %j in any one place, the result still starts",
  async ([slip]) => {
    for (const openclaw of withSlip(CONFIG, slip)) {
      const started = imported(openclaw as object).then(({ config }) => config.agentId);
      await expect(started, JSON.stringify(openclaw)).resolves.toBeTypeOf("string");
    }
  },
);
