// What each kind of webhook request puts into the inbox.
import { z } from "zod";
import type { Model } from "../agent/agent.ts";
import { systemPrompt } from "../agent/prompt.ts";
import { estimateTokens, inputBudget } from "../agent/window.ts";
import { MAX_MESSAGE_LENGTH } from "../base/limits.ts";
import { count, excerpt } from "../base/text.ts";
import { splitAccount } from "../config/account.ts";
import { account, chatId } from "../config/fields.ts";
import { parseWith } from "../config/parse.ts";
import type { Config } from "../config/schema.ts";
import type { Outcome } from "../store/port.ts";
import { mayRunOn } from "../turn/cli-access.ts";
import type { BackgroundTask } from "../inbox/job.ts";
import { MAX_EVENT_LENGTH, queueEvent } from "../inbox/system-events.ts";
import type { Needs } from "../services.ts";
import { backgroundOrigin, submit, SYSTEM_ORIGIN, type Work } from "../inbox/submit.ts";
import { refuse } from "./hook-access.ts";
import { agentPrompt, routePrompt, WAKE_PROMPT, wakeEvent } from "./hook-prompts.ts";
import { undeliverable } from "./recipient.ts";

export type HookNeeds = Needs<
  "config" | "clock" | "store" | "lanes" | "channels" | "directory" | "models" | "workspace" | "failures"
>;

/** A request that may be acted on. */
export interface HookCall {
  body: string;
  json: unknown;
  /** GitHub's name for the event, which its payloads leave out. */
  event: string | undefined;
  /** The caller's identity for this request, if it gave one. */
  id: string | undefined;
}

export interface Stored {
  outcome: Outcome;
  sessionKey: string;
}

// Leaves room for the fence, which a truncated event would lose.
const MAX_WAKE_LENGTH = MAX_EVENT_LENGTH - 500;
// The rest is for the fence and for the prompt parts that a host adds.
const PAYLOAD_SHARE = 0.85;

const words = z.string().trim().min(1, "expected some text");

const agentBody = z.strictObject({
  message: words,
  name: words.max(64),
  channel: words.max(64).toLowerCase().optional(),
  to: chatId.pipe(z.string().max(256)).optional(),
  model: words.optional(),
  deliver: z.boolean().default(true),
});

const wakeBody = z.strictObject({ text: words, mode: z.enum(["now", "next-heartbeat"]).default("now") });

export function agentHook(services: HookNeeds, { json, id }: HookCall): Promise<Stored> {
  const { message, name, model, deliver, ...target } = parseWith(agentBody, json, "The body");
  if (Object.hasOwn(services.config.hooks.routes, name))
    refuse(400, `The name "${name}" belongs to /hooks/${name}, whose session is its own. Choose another.`);
  limitLength("message", message, MAX_MESSAGE_LENGTH);
  usableModel(services, model);
  const to = deliver ? recipientOf(services, target) : undefined;
  return submitTurn(services, name, agentPrompt(name, message), { to, model, deliver }, id);
}

export function routeHook(
  services: HookNeeds,
  name: string,
  { message, to, model, deliver }: Config["hooks"]["routes"][string],
  { body, event, id }: HookCall,
): Promise<Stored> {
  const system = systemPrompt(services.workspace.parts({ inRoom: false, forOwner: false }));
  const tokens = (inputBudget(usableModel(services, model)) - estimateTokens(system)) * PAYLOAD_SHARE;
  const payload = event ? `Event: ${excerpt(event)}\n${body}` : body;
  return submitTurn(services, name, routePrompt(message, payload, tokens), { to, model, deliver }, id);
}

export async function wakeHook(services: HookNeeds, { json, id }: HookCall): Promise<Stored> {
  const { text, mode } = parseWith(wakeBody, json, "The body");
  limitLength("text", text, MAX_WAKE_LENGTH);
  const { to, model } = services.config.agents.defaults.heartbeat ?? {};
  // A turn that reports to someone else gets none of the owner's events, so it carries a copy of this one.
  const prompt =
    to === undefined || services.directory.isOwner(to) ? WAKE_PROMPT : `${wakeEvent(text)}\n\n${WAKE_PROMPT}`;
  const turn: Work = { origin: SYSTEM_ORIGIN, text: prompt, task: { kind: "wake", to, model, deliver: true } };
  const outcome = await queueEvent(
    services,
    { origin: SYSTEM_ORIGIN, text: wakeEvent(text) },
    { once: id && `wake:${id}`, followedBy: mode === "now" ? turn : undefined },
  );
  return { outcome, sessionKey: services.directory.mainKey };
}

async function submitTurn(
  services: HookNeeds,
  name: string,
  text: string,
  task: Omit<BackgroundTask, "kind">,
  id: string | undefined,
): Promise<Stored> {
  const work: Work = { origin: backgroundOrigin("hook", name), text, task: { kind: "hook", ...task } };
  const sessionKey = services.directory.keyOf(work.origin);
  const options = { once: id && `${sessionKey}:${id}`, maxLength: Infinity, records: undeliverable(services, work) };
  return { outcome: await submit(services, work, options), sessionKey };
}

function limitLength(field: string, text: string, limit: number): void {
  if (text.length > limit)
    refuse(413, `"${field}" has ${count(text.length)} characters, and the limit is ${count(limit)}.`);
}

function usableModel(services: HookNeeds, name: string | undefined): Model {
  const { models } = services;
  const model = name === undefined ? models.primary : models.find(name);
  if (!model) {
    const known = models.all().map(({ ref }) => ref);
    refuse(400, `There is no model "${excerpt(name!)}". The models are: ${known.join(", ")}.`);
  }
  if (mayRunOn(services, { key: "", isPrivateToOwner: false }, model)) return model;
  return refuse(
    403,
    `${model.ref} can act on this machine, so it answers only the owner. Give the hook another model.`,
  );
}

/** As `channel:id`. Undefined leaves it to the default. */
function recipientOf(
  { channels, directory }: HookNeeds,
  { channel, to }: { channel?: string; to?: string },
): string | undefined {
  // One that is down counts: the answer waits for it.
  const connected = [...new Set(channels.all.map((connection) => connection.channel))];
  const whole = account.safeParse(to).data;
  const prefix = whole && splitAccount(whole).channel;
  const wanted = channel ?? prefix;
  if (!wanted)
    return to && refuse(400, '"to" must be "channel:id", such as "telegram:123", unless "channel" is given.');
  if (!connected.includes(wanted))
    refuse(400, `The channel "${wanted}" is not connected. Connected: ${connected.join(", ") || "none"}.`);
  if (prefix === wanted) return whole;
  if (prefix && connected.includes(prefix)) refuse(400, `"to" is on ${prefix}, but "channel" is ${wanted}.`);
  if (to) return `${wanted}:${to}`;
  const owners = directory.people.owner.accounts.find((id) => splitAccount(id).channel === wanted);
  return owners ?? refuse(400, `The owner has no id on ${wanted}, so "to" is needed.`);
}
