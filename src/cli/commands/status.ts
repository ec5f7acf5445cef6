import { existsSync } from "node:fs";
import { count, plural } from "../../base/text.ts";
import { formatTime } from "../../base/times.ts";
import { botLabel } from "../../delivery/channels.ts";
import type { Status } from "../../operator/status.ts";
import { systemDisk } from "../../store/files/disk.ts";
import { operate } from "../operate.ts";
import { oneLine, print, printJson } from "../output.ts";
import { sessionTable } from "../session-table.ts";
import { type CommonOptions, loadSetup, type Setup } from "../setup.ts";
import { table } from "../table.ts";

const FAILURES_SHOWN = 10;

export async function status(options: CommonOptions): Promise<void> {
  const setup = loadSetup(options);
  const state = await readState(setup);
  if (state.faults.length > 0 || state.mcpServers.some((server) => server.state === "failed")) process.exitCode = 1;
  if (options.json) return printJson(state);
  const { faults, channels, recent, queued, stranded, failures, pendingPairings } = state;
  const facts = [
    [
      "Gateway",
      state.running ? `running${faults.length > 0 ? ", but failing" : ""}` : "not running on this state folder",
    ],
    ["Store", state.path],
    ["Model", state.model],
    ["Sessions", `${count(state.sessionCount)}, of which ${count(state.activeLastHour)} active in the last hour`],
    ["Queued", `${count(queued.messages)} to answer, ${count(queued.replies)} to send`],
    [
      "Pairing",
      pendingPairings > 0 ? `${plural(pendingPairings, "request")}: see \`hawser pairing list\`` : "no requests",
    ],
  ];
  const bots = channels.map((bot) => [botLabel(bot), bot.state, bot.dmPolicy, bot.groupPolicy]);
  const problems = [
    ...faults.map(oneLine),
    ...stranded.map(
      ({ botId, messages, replies, ...bot }) =>
        `Waiting for ${botLabel(bot)}${botId ? `, bot ${botId},` : ""} to connect: ${count(messages)} to answer, ${count(replies)} to send.`,
    ),
  ];
  const failed = failures
    .slice(0, FAILURES_SHOWN)
    .map(({ at, kind, subject, reason }) => [formatTime(at, setup.config.session.timezone), kind, subject, reason]);
  const sections = [
    table([], facts),
    table(["CHANNEL", "STATE", "DMS", "ROOMS"], bots) || "No channel is configured. `hawser init` adds one.",
    problems.join("\n"),
    mcpSection(state.mcpServers),
    sessionTable(recent),
    table(["FAILED", "KIND", "SUBJECT", "REASON"], failed),
  ];
  print(sections.filter(Boolean).join("\n\n"));
}

function mcpSection(servers: Status["mcpServers"]): string {
  const rows = servers.map(({ name, state, tools, restarts }) => [name, state, count(tools), count(restarts)]);
  const faults = servers.map(({ name, lastFault }) => lastFault && `Last fault of ${name}: ${oneLine(lastFault)}`);
  return [table(["MCP SERVER", "STATE", "TOOLS", "RESTARTS"], rows), ...faults].filter(Boolean).join("\n");
}

/** Adds the faults that a gateway cannot report itself: it is frozen, or a full disk keeps it from starting. */
async function readState(setup: Setup): Promise<Status & { running: boolean }> {
  const { stateDir } = setup;
  const faults: string[] = [];
  const state = await operate(
    setup,
    "read",
    async (call, running) => ({ running, ...(await call("status", {})) }),
    (pid) => faults.push(`The gateway's process, ${pid}, is alive but does not answer.`),
  );
  if (!state.running && existsSync(stateDir) && systemDisk.isFull(stateDir))
    faults.push(`The disk that holds ${stateDir} is full.`);
  return { ...state, faults: [...faults, ...state.faults] };
}
