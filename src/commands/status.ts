import { count } from "../base/text.ts";
import { formatDuration, formatTime } from "../base/times.ts";
import { nextExpiry } from "../sessions/expiry.ts";
import type { Needs } from "../services.ts";
import type { Run } from "../turn/run.ts";
import { asJobs } from "../inbox/job.ts";
import { contextUsed } from "../turn/context-use.ts";
import { promptPartsOf } from "../turn/request.ts";
import type { Command } from "./command.ts";

export const status: Command<"config" | "clock" | "store" | "channels" | "directory" | "models" | "workspace"> = {
  name: "status",
  description: "Show the model, context use and session",
  timing: "immediate",
  async run(run, _args, services) {
    const { session } = run;
    const { account, inRoom } = run.caller;
    const { config, clock, directory, models } = services;
    const { row } = session;
    const model = models.of(row);
    const expiry = nextExpiry(config, row, run.job.envelope.origin);
    const toggles = [`Thinking: ${models.describeThinking(model, row)}`, `Usage line: ${row.responseUsage ?? "off"}`];
    if (inRoom) toggles.push(`Activation: ${row.groupActivation ?? defaultActivation(run, services)}`);
    return [
      `Model: ${model.ref}${model.alias ? ` (${model.alias})` : ""}`,
      `Context: ${await contextUse(run, services, model.contextWindow)}`,
      row.spentTokens && `Spent in this session: ${count(row.spentTokens)} tokens`,
      row.compactionCount && `Compactions: ${row.compactionCount}`,
      toggles.join(" · "),
      `Session: ${session.key}${row.label ? ` ("${row.label}")` : ""}`,
      `Age: ${formatDuration(clock.now() - row.sessionStartedAt!)}`,
      `Next reset: ${expiry ? `${formatTime(expiry.at, config.session.timezone)} (${expiry.reason})` : "none"}`,
      !inRoom && `Dock: ${directory.dockOf(account)?.channel ?? "none"}`,
      `Turn: ${await activity(run, services)}`,
    ]
      .filter(Boolean)
      .join("\n");
  },
};

export const whoami: Command<"directory"> = {
  name: "whoami",
  description: "Show your id",
  timing: "immediate",
  needsNoSession: true,
  run({ caller: { account, inRoom, isOwner }, job }, _args, { directory }) {
    if (inRoom) return `You are ${account}. This room is ${job.envelope.origin.chatId}.`;
    const others = directory.people.of(account)?.accounts.filter((other) => other !== account) ?? [];
    return `You are ${account}${isOwner ? ", the owner" : ""}.${others.length > 0 ? ` Linked with ${others.join(", ")}.` : ""}`;
  },
};

async function contextUse(run: Run, services: Needs<"workspace">, window: number): Promise<string> {
  const { used, estimated } = await contextUsed(run.session, promptPartsOf(run, services));
  const share = `${count(used)} of ${count(window)} tokens (${Math.round((100 * used) / window)}%`;
  return estimated ? `~${share}, estimated)` : `${share})`;
}

function defaultActivation(
  { job: { envelope } }: Run,
  { channels, directory }: Needs<"channels" | "directory">,
): string {
  const policy = channels.get(envelope.origin)?.policy;
  return policy && directory.room(policy, envelope)?.requireMention === false ? "always" : "mention";
}

async function activity(
  { assignment: { lane, overtakes } }: Run,
  { store, clock }: Needs<"store" | "clock">,
): Promise<string> {
  const turns = asJobs(await store.queue(lane.name)).filter(({ body }) => body.timing === "turn").length;
  if (!overtakes) return turns > 0 ? `idle, ${turns} waiting` : "idle";
  return `running for ${formatDuration(clock.now() - overtakes.startedAt)}, ${Math.max(0, turns - 1)} waiting`;
}
