import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

const HOST = fileURLToPath(new URL("host.mjs", import.meta.url));
const AGENT_KINDS = ["built-in", "own, with history", "built-in", "own, without history"];

/** Runs host.mjs. Its `number` chooses the agent, so a turn that one kind of agent began is often ended by another. */
export function spawnHost(number, { telegram, model, config, ...places }) {
  const settings = {
    ...places,
    agentKind: AGENT_KINDS[number % AGENT_KINDS.length],
    bot: { ...telegram.config, dmPolicy: "open" },
    config: {
      models: { providers: { rig: { baseUrl: model.baseUrl, models: [{ id: "m", contextWindow: 10_000_000 }] } } },
      ...config,
    },
  };
  const child = spawn(process.execPath, [HOST, JSON.stringify(settings)], {
    env: {},
    stdio: ["ignore", "pipe", "pipe"],
  });
  const host = { child, ended: once(child, "close"), stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (host[name] += text));
  return host;
}
