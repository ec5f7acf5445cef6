import { systemPrompt } from "../agent/prompt.ts";
import { estimateTokens, historyTokens } from "../agent/window.ts";
import { count } from "../base/text.ts";
import { formatDuration, formatTime } from "../base/times.ts";
import { nextExpiry } from "../sessions/expiry.ts";
import { thinkingOf } from "../sessions/row.ts";
import type { Exchange } from "../turn/exchange.ts";
import type { Job } from "../inbox/job.ts";
import { promptPartsOf } from "../turn/request.ts";
import type { Command } from "./command.ts";

export const status: Command = {
  name: "status",
  description: "Show the model, context use and session",
  timing: "immediate",
  async run(exchange) {
    const { services, session, origin, inRoom } = exchange;
    const { config, clock, directory, models } = services;
    const { row } = session;
    const model = models.of(row);
    const expiry = nextExpiry(config, row, origin);
    const toggles = [`Thinking: ${thinkingOf(row)}`, `Usage line: ${row.responseUsage ?? "off"}`];
    if (inRoom) toggles.push(`Activation: ${row.groupActivation ?? defaultActivation(exchange)}`);
    return [
      `Model: ${model.ref}${model.alias ? ` (${model.alias})` : ""}`,
      `Context: ${await contextUse(exchange, model.contextWindow)}`,
      row.spentTokens && `Spent in this session: ${count(row.spentTokens)} tokens`,
      row.compactionCount && `Compactions: ${row.compactionCount}`,
      toggles.join(" · "),
      `Session: ${session.key}${row.label ? ` ("${row.label}")` : ""}`,
      `Age: ${formatDuration(clock.now() - row.sessionStartedAt!)}`,
      `Next reset: ${expiry ? `${formatTime(expiry.at, config.session.timezone)} (${expiry.reason})` : "none"}`,
      !inRoom && `Dock: ${directory.dockOf(exchange.account)?.channel ?? "none"}`,
      `Turn: ${await activity(exchange)}`,
    ]
      .filter(Boolean)
      .join("\n");
  },
};

export const whoami: Command = {
  name: "whoami",
  description: "Show your id",
  timing: "immediate",
  run({ account, inRoom, origin, isOwner, services }) {
    if (inRoom) return `You are ${account}. This room is ${origin.chatId}.`;
    const others = services.directory.people.of(account)?.accounts.filter((other) => other !== account) ?? [];
    return `You are ${account}${isOwner ? ", the owner" : ""}.${others.length > 0 ? ` Linked with ${others.join(", ")}.` : ""}`;
  },
};

async function contextUse(exchange: Exchange, window: number): Promise<string> {
  const { totalTokens, totalTokensFresh } = exchange.session.row;
  const counted = totalTokensFresh === false ? undefined : totalTokens;
  const used =
    counted ||
    estimateTokens(systemPrompt(promptPartsOf(exchange))) + (await historyTokens(await exchange.session.history()));
  const share = `${count(used)} of ${count(window)} tokens (${Math.round((100 * used) / window)}%`;
  return counted ? `${share})` : `~${share}, estimated)`;
}

function defaultActivation({ services: { channels, directory }, origin, envelope }: Exchange): string {
  const policy = channels.get(origin)?.policy;
  return policy && directory.room(policy, envelope)?.requireMention === false ? "always" : "mention";
}

async function activity({ services: { store, clock }, lane, turnRunningSince }: Exchange): Promise<string> {
  const turns = (await store.queue(lane.name)).filter(({ body }) => (body as Job).timing === "turn").length;
  if (turnRunningSince === undefined) return turns > 0 ? `idle, ${turns} waiting` : "idle";
  return `running for ${formatDuration(clock.now() - turnRunningSince)}, ${Math.max(0, turns - 1)} waiting`;
}
