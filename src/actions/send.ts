// `gateway.send`, `gateway.ask` and `gateway.cancel`.
import { HawserError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { MAX_MESSAGE_LENGTH, MAX_WAITING_MESSAGES } from "../base/limits.ts";
import { count, didYouMean } from "../base/text.ts";
import type { Address, Origin } from "../channel/envelope.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { botLabel } from "../delivery/channels.ts";
import { addressOf } from "../delivery/routes.ts";
import { originAt } from "../inbox/submit.ts";
import { checkReply, type Reply } from "../replies/reply.ts";
import { contentOf, storeFiles } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import { type Action, type ActionNeeds, itemsFor, removalOf, scheduledIn } from "./action.ts";

/** `channel:<user id>`, a room such as `slack:channel:C1`, or a message's `origin`, which also names its bot and thread. */
export type Recipient = string | Origin;

export interface AskOptions {
  /** Default: now. A time that has passed is now too. */
  at?: Date;
}

export interface SendOptions extends AskOptions {
  /** `false` keeps it out of their history. */
  record?: boolean;
}

type SendNeeds = ActionNeeds & Needs<"store" | "lanes" | "closing" | "schedule">;

export async function send(
  services: SendNeeds,
  to: Recipient,
  reply: Reply,
  options: SendOptions = {},
): Promise<{ id: string }> {
  const at = timeIn(options, ["at", "record"], "send");
  const address = await addressIn(services, to);
  const { content, files } = contentOf(services.store, checkReply(reply, "The reply"));
  if (content.parts.every((part) => part.type === "text" && !part.text.trim()))
    throw new HawserError("bad-input", "The reply is empty, so there is nothing to send.");
  if (files) await storeFiles(services.store, files);
  return store(services, { to: address, content, ...(options.record === false && { isUnrecorded: true }) }, at);
}

export async function ask(
  services: SendNeeds,
  to: Recipient,
  prompt: string,
  options: AskOptions = {},
): Promise<{ id: string }> {
  const at = timeIn(options, ["at"], "ask");
  const address = await addressIn(services, to);
  if (typeof prompt !== "string" || !prompt.trim() || prompt.length > MAX_MESSAGE_LENGTH)
    throw new HawserError("bad-input", `The prompt must be a text of 1 to ${count(MAX_MESSAGE_LENGTH)} characters.`);
  return store(services, { to: address, prompt, ...(isAdmitted(services, address) && { wasAdmitted: true }) }, at);
}

/** False if it has fired, was cancelled before, or was never scheduled. */
export async function cancel({ store }: Needs<"store">, id: string): Promise<boolean> {
  if (typeof id !== "string") throw new HawserError("bad-input", "cancel takes the id that send or ask gave.");
  // An empty commit brings this gateway's records up to date with the others'.
  if (store.isShared && !scheduledIn(store).get(id)) await store.commit({});
  if (!scheduledIn(store).get(id)) return false;
  // The swap conflicts if the action fires first.
  const change = { ...removalOf(store, [id]), records: [scheduledIn(store).swap(id, null)] };
  return (await store.commit(change)) === "committed";
}

async function store(services: SendNeeds, action: Action, at: number | undefined): Promise<{ id: string }> {
  const { lanes, clock, schedule } = services;
  const id = newId();
  if (at !== undefined && at > clock.now()) {
    await lanes.commit({ records: [scheduledIn(services.store).set(id, { at, ...action })] });
    schedule.checkBy(at);
    return { id };
  }
  const enqueue = itemsFor(services, action);
  const atMost = "prompt" in action ? enqueue.map(({ lane }) => ({ lane, items: MAX_WAITING_MESSAGES })) : undefined;
  if ((await lanes.commit({ enqueue, atMost })) === "committed") return { id };
  throw new HawserError("bad-input", "The prompt was not stored: too much is already waiting in that session.");
}

function isAdmitted({ directory, channels }: ActionNeeds, to: Address): boolean {
  const policy = channels.get(to)?.policy;
  return policy !== undefined && directory.admits(policy, { id: "", text: "", origin: originAt(to) });
}

function timeIn(options: AskOptions, known: string[], method: string): number | undefined {
  if (typeof options !== "object" || options === null || options instanceof Date)
    throw new HawserError("bad-input", `The last argument of ${method} must be an object, such as { at: date }.`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new HawserError("bad-input", `${method} has no option "${unknown}".${didYouMean(unknown, known)}`);
  const { at } = options;
  if (at === undefined || (at instanceof Date && !Number.isNaN(at.getTime()))) return at?.getTime();
  throw new HawserError("bad-input", `The "at" of ${method} must be a valid Date.`);
}

async function addressIn({ directory, channels, store }: SendNeeds, to: Recipient): Promise<Address> {
  const read = (): Address => (typeof to === "string" ? addressOf(directory, channels, to) : plainOrigin(to));
  // Another gateway may have connected that bot a moment ago, and an empty commit brings the news.
  if (store.isShared && !channels.isKnown(read())) await store.commit({});
  const address = read();
  const { channel } = address;
  // An address that names no session must fail now, or it would stop the whole schedule when its time came.
  directory.keyOf(originAt(address));
  if (channels.isKnown(address) || LOCAL_CHANNELS.includes(channel)) return address;
  const others = channels.known.map((bot) => bot.channel).filter((name) => name !== channel);
  const advice = didYouMean(channel, others) || " Call gateway.connect first.";
  throw new HawserError("bad-input", `No bot is connected on "${botLabel(address)}", so nothing was stored.${advice}`);
}

/** The origin may have been through the host's database, where a missing id becomes `null`. */
function plainOrigin(origin: Origin | undefined): Origin {
  const { channel, accountId, chatType, peerId, chatId, threadId, topicId, scope } = origin ?? ({} as Origin);
  const isId = (id: unknown): boolean => typeof id === "string" && id.trim() !== "";
  const ids = [channel, accountId, peerId, chatId, threadId ?? chatId, topicId ?? chatId];
  if (!ids.every(isId) || !["direct", "group", "channel"].includes(chatType))
    throw new HawserError("bad-input", 'Expected a recipient such as "telegram:123", or the origin of a message.');
  const within = { threadId: threadId ?? undefined, topicId: topicId ?? undefined, ...(scope && { scope }) };
  return { channel, accountId, chatType, peerId, chatId, ...within };
}
