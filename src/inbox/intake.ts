import pLimit, { type LimitFunction } from "p-limit";
import { HawserError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { MAX_MESSAGE_LENGTH, MAX_WAITING_MESSAGES } from "../base/limits.ts";
import type { Receipt } from "../channel/adapter.ts";
import type { Envelope, Incoming } from "../channel/envelope.ts";
import { accessRefusal, threadHint } from "../commands/access.ts";
import type { Answer } from "../commands/answer.ts";
import type { Invocation } from "../commands/command.ts";
import { words as commandWords } from "../commands/messages/index.ts";
import { parseCommand } from "../commands/parse.ts";
import type { Registry } from "../commands/registry.ts";
import { accountOf } from "../config/account.ts";
import { bounded, faultInQuotes } from "../context/quotes.ts";
import type { Connection } from "../delivery/channels.ts";
import { words as replyWords } from "../replies/messages/index.ts";
import { textOfPayload } from "../replies/payloads.ts";
import type { Needs } from "../services.ts";
import type { Change, QueueItem } from "../store/port.ts";
import { Addressing } from "./addressing.ts";
import { type Refusal, refusalFor } from "./admission.ts";
import type { Attempts } from "./attempts.ts";
import { type Backlogs, MAX_BACKLOG } from "./backlogs.ts";
import { callerOf } from "./caller.ts";
import { inboxLane, type Job } from "./job.ts";
import { words } from "./messages/index.ts";
import { Refusals } from "./refusals.ts";
import { hasUsedShare, laneLimit } from "./waiting-limits.ts";

const LANE_FULL = words("laneFull", { limit: MAX_WAITING_MESSAGES });
const TOO_MUCH = words("tooMuch");

interface Arrival {
  connection: Connection;
  envelope: Envelope;
  key: string;
  invocation?: Invocation;
}

/** Does only what must come before storing a message: access, addressing, limits, dedupe and finding its lane. */
export class Intake {
  readonly #addressing: Addressing<Arrival>;
  readonly #refusals: Refusals;
  /** By lane: the jobs that are being stored. */
  readonly #arriving = new Map<string, QueueItem<Job>[]>();
  /** By key: held while a decision reads the store, so that later messages do not overtake it. */
  readonly #locks = new Map<string, { lock: LimitFunction; holders: number }>();

  constructor(
    private readonly services: Needs<
      "config" | "clock" | "store" | "lanes" | "channels" | "directory" | "pairingRequests" | "languages" | "overheard"
    >,
    private readonly registry: Registry,
    private readonly attempts: Attempts,
    private readonly backlogs: Backlogs,
  ) {
    this.#addressing = new Addressing(services);
    this.#refusals = new Refusals(services, backlogs);
  }

  async receive(connection: Connection, incoming: Incoming): Promise<Receipt> {
    const envelope = envelopeOf(connection, incoming);
    const chat = `press ${connection.channel} ${envelope.origin.chatId}`;
    if (envelope.button === undefined && !(this.#locks.size > 0 && this.#locks.has(chat)))
      return this.#receive(connection, envelope);
    // Reading a button's text takes a moment, and what is written meanwhile must not overtake it.
    const { receipt } = await this.#inOrder(chat, async () => ({
      receipt: this.#receive(connection, await this.#asTyped(envelope)),
    }));
    return receipt;
  }

  /** A press as the message that it stands for. Its text is empty if the button no longer stands for any. */
  async #asTyped(envelope: Envelope): Promise<Envelope> {
    if (envelope.button === undefined) return envelope;
    const text = await textOfPayload(this.services.store, envelope.origin, String(envelope.button));
    return { ...envelope, text: text?.trim() ? text : "", addressed: true };
  }

  async #receive(connection: Connection, envelope: Envelope): Promise<Receipt> {
    const isEmpty = !envelope.text.trim() && !envelope.attachments?.length && !envelope.quotes && !envelope.addressed;
    if (envelope.edited || envelope.senderKind === "bot" || isEmpty) return "ignored";
    const parsed = parseCommand(envelope.text, this.#prefixesFor(envelope));
    const { botName } = connection.adapter;
    if (parsed?.addressee && botName && parsed.addressee.toLowerCase() !== botName.toLowerCase()) return "ignored";
    const { directory } = this.services;
    if (directory.roomSetting(connection.policy, envelope, "scope") === "sender") envelope.origin.scope = "sender";
    const invocation = parsed && this.registry.match(parsed);
    // A command is about the room's session wherever its button was, and enters no history.
    if (envelope.private && !invocation) envelope.origin.scope = "private";
    const key = directory.keyOf(envelope.origin);
    const arrival: Arrival = { connection, envelope, key, invocation };
    if (!directory.admits(connection.policy, envelope)) return this.#receiveFromStranger(arrival);
    if (envelope.button !== undefined && !envelope.text)
      return this.#refuse(arrival, { text: replyWords("deadButton") });

    const mayBeFull = this.backlogs.sizeOf(accountOf(envelope.origin)) > MAX_BACKLOG;
    if (!mayBeFull && !this.#isShared(arrival) && !this.#locks.has(key)) {
      const text = this.#refusalText(arrival);
      return text ? this.#refuse(arrival, { text }) : this.#store(arrival, this.#jobOf(arrival));
    }
    const isAddressed = Boolean(envelope.addressed || envelope.native || invocation || parsed?.addressee);
    const receipts = await this.#inOrder(key, () => this.#weigh(arrival, isAddressed));
    return (await Promise.all(receipts)).at(-1) ?? "ignored";
  }

  async #receiveFromStranger(arrival: Arrival): Promise<Receipt> {
    const { connection, envelope, invocation } = arrival;
    if (!envelope.senderKind && invocation && this.registry.letsGuestIn(invocation, envelope))
      return this.#store(arrival, this.#jobOf(arrival, true));
    const refusal = refusalFor(this.services, connection, envelope, invocation?.command);
    return refusal ? this.#refuse(arrival, refusal) : "ignored";
  }

  /** Makes the decisions that read the store. It returns once each commit has begun, so that they share a sync. */
  async #weigh(arrival: Arrival, isAddressed: boolean): Promise<Promise<Receipt>[]> {
    const isDirect = arrival.envelope.origin.chatType === "direct";
    const sender = accountOf(arrival.envelope.origin);
    const receipts: Promise<Receipt>[] = [];
    const meantForBot = isDirect ? [arrival] : await this.#addressing.meantForBot(arrival, isAddressed);
    if (meantForBot.length === 0) this.services.overheard.note(arrival.connection, arrival.envelope);
    for (const each of meantForBot) {
      const item = this.#jobOf(each);
      let text = this.#refusalText(each) ?? (await this.#shareText(each, item));
      while (this.backlogs.isInDoubt(sender)) await this.backlogs.recount(sender);
      // Nothing is awaited from here to the commit, or a burst over many chats would pass the limit together.
      // An interrupting command gets extra room, since the sender must be able to stop their own flood.
      if (this.backlogs.sizeOf(sender) > MAX_BACKLOG * (item.body.timing === "interrupt" ? 1.75 : 1)) text ??= TOO_MUCH;
      receipts.push(text ? this.#refuse(each, { text }) : this.#store(each, item));
      // The caller handles a failure, but may not be listening yet.
      receipts.at(-1)!.catch(() => {});
    }
    return receipts;
  }

  #inOrder<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const entry = this.#locks.get(key) ?? { lock: pLimit(1), holders: 0 };
    this.#locks.set(key, entry);
    entry.holders++;
    return entry.lock(work).finally(() => --entry.holders === 0 && this.#locks.delete(key));
  }

  /** A native command or a button is written with a slash, whatever people type. */
  #prefixesFor({ native, button }: Envelope): readonly string[] {
    const { prefixes } = this.services.config.commands;
    return native || button !== undefined ? [...prefixes, "/"] : prefixes;
  }

  #isShared({ envelope }: Arrival): boolean {
    return envelope.origin.chatType !== "direct" || this.services.config.session.dmScope === "main";
  }

  #refusalText({ envelope, key, invocation }: Arrival): Answer | undefined {
    const { length } = envelope.text;
    if (length > MAX_MESSAGE_LENGTH) return words("tooLong", { length, limit: MAX_MESSAGE_LENGTH });
    if (!invocation) return envelope.native ? commandWords("unknown") : undefined;
    const caller = callerOf(this.services, { envelope }, key);
    const { command } = invocation;
    if (!envelope.outsideThreads || !command.isAboutSession) return this.registry.refusal(invocation, caller);
    return accessRefusal(this.services, caller, command) ?? threadHint(this.services, command);
  }

  async #shareText(arrival: Arrival, item: QueueItem<Job>): Promise<Answer | undefined> {
    if (!this.#isShared(arrival)) return undefined;
    if (!(await hasUsedShare(this.services.store, item, this.#arriving.get(item.lane) ?? []))) return undefined;
    return item.body.command ? TOO_MUCH : LANE_FULL;
  }

  #jobOf({ connection, envelope, key, invocation }: Arrival, guest?: true): QueueItem<Job> {
    const timing =
      (invocation?.args === "" ? invocation.command.bareTiming : undefined) ?? invocation?.command.timing ?? "turn";
    const command = invocation && { name: invocation.command.name, args: invocation.args };
    const { botId } = connection.adapter;
    const body: Job = { envelope, receivedAt: this.services.clock.now(), timing, attempts: 0, botId, command, guest };
    if (invocation?.command.isPrivate) body.isPrivate = true;
    if (invocation?.command.isConfidential) body.isConfidential = true;
    return { lane: inboxLane(key), id: newId(), body };
  }

  /** The commit that puts a message in the inbox. The platform is told "received" only after it. */
  async #store(arrival: Arrival, item: QueueItem<Job>): Promise<Receipt> {
    const { lane } = item;
    const { connection, envelope } = arrival;
    const isApart = envelope.origin.chatType === "direct" || envelope.origin.scope === "private";
    const heard = isApart ? undefined : this.services.overheard.take(connection, envelope);
    // A command only clears what was overheard, so that a new session does not begin with it.
    if (heard && !item.body.command) item.body.envelope = heard.envelope;
    const ahead = this.#arriving.get(lane) ?? [];
    if (ahead.length === 0) this.attempts.countAhead(item);
    this.#arriving.set(lane, [...ahead, item]);
    this.backlogs.add(accountOf(arrival.envelope.origin), item);
    const atMost = [{ lane, items: laneLimit(item.body, this.#isShared(arrival)) }];
    let outcome;
    try {
      outcome = await this.services.lanes.commit({ once: this.#identity(arrival), atMost, enqueue: [item] });
    } finally {
      if (outcome !== "committed") this.attempts.takeCounted(item.id);
      if (outcome !== "committed") heard?.undo();
      const others = this.#arriving.get(lane)!.filter((other) => other !== item);
      if (others.length > 0) this.#arriving.set(lane, others);
      else this.#arriving.delete(lane);
    }
    if (outcome === "full") return this.#refuse(arrival, { text: LANE_FULL });
    return outcome === "duplicate" ? "duplicate" : "stored";
  }

  #refuse(arrival: Arrival, refusal: Refusal): Promise<Receipt> {
    return this.#refusals.send(arrival.connection, arrival.envelope, this.#identity(arrival), refusal);
  }

  #identity({ connection, envelope }: Arrival): Change["once"] {
    return {
      id: `${connection.channel}:${connection.adapter.botId ?? connection.accountId}:${envelope.id}`,
      at: this.services.clock.now(),
    };
  }
}

function envelopeOf({ channel, accountId }: Connection, incoming: Incoming): Envelope {
  const { id, text, origin } = incoming;
  const ids = { id, "origin.peerId": origin?.peerId, "origin.chatId": origin?.chatId };
  let fault: string | undefined;
  for (const field in ids) {
    const value = ids[field as keyof typeof ids];
    if (typeof value !== "string" || !value.trim()) fault = `${field} must be a string that is not empty`;
  }
  if (typeof text !== "string") fault = "text must be a string";
  if (!["direct", "group", "channel"].includes(origin?.chatType))
    fault = 'origin.chatType must be "direct", "group" or "channel"';
  if (incoming.quotes !== undefined) fault ??= faultInQuotes(incoming.quotes);
  if (fault) throw new HawserError("bad-input", `The ${channel} adapter passed a message whose ${fault}.`);
  // A leading spread that gains fields gets a hidden class of its own on Node 20, which slows all that reads it.
  const { chatType, peerId, chatId, threadId, topicId } = origin;
  const envelope = Object.assign({}, incoming, {
    origin: { channel, accountId, chatType, peerId, chatId, threadId, topicId },
  });
  if (envelope.private && chatType === "direct") envelope.private = undefined;
  if (envelope.quotes) envelope.quotes = envelope.quotes.length > 0 ? bounded(envelope.quotes) : undefined;
  return envelope;
}
