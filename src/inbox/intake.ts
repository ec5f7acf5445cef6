import { HawserError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { MAX_MESSAGE_LENGTH, MAX_WAITING_MESSAGES } from "../base/limits.ts";
import { count } from "../base/text.ts";
import type { Receipt } from "../channel/adapter.ts";
import type { Envelope, Incoming } from "../channel/envelope.ts";
import { callerOf, type Command } from "../commands/command.ts";
import { isOwnersInvitation } from "../commands/link.ts";
import { parseCommand } from "../commands/parse.ts";
import type { Registry } from "../commands/registry.ts";
import { accountOf } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import { outboxItem } from "../delivery/delivery.ts";
import { originRoute } from "../delivery/routes.ts";
import type { Change } from "../store/port.ts";
import { inboxLane, type Job } from "./job.ts";
import type { Services } from "../services.ts";
import { Addressing } from "./addressing.ts";
import { type Refusal, refusalFor } from "./admission.ts";
import type { Attempts } from "./attempts.ts";

// Beyond the waiting messages, so that /stop and /status get into a full lane.
const ROOM_FOR_COMMANDS = 1000;
// Past this a chat is being flooded, and more refusals would only flood it back.
const MAX_WAITING_REFUSALS = 200;

interface Arrival {
  connection: Connection;
  envelope: Envelope;
  key: string;
  invocation?: { command: Command; args: string };
}

/** Does only what must come before storing a message: access, addressing, limits, dedupe and finding its lane. */
export class Intake {
  readonly #addressing: Addressing<Arrival>;

  constructor(
    private readonly services: Services,
    private readonly registry: Registry,
    private readonly attempts: Attempts,
  ) {
    this.#addressing = new Addressing(services);
  }

  async receive(connection: Connection, incoming: Incoming): Promise<Receipt> {
    const envelope = envelopeOf(connection, incoming);
    const isEmpty = !envelope.text.trim() && !envelope.attachments?.length && !envelope.addressed;
    if (envelope.edited || envelope.senderKind === "bot" || isEmpty) return "ignored";
    const parsed = parseCommand(envelope.text);
    const { botName } = connection.adapter;
    if (parsed?.addressee && botName && parsed.addressee.toLowerCase() !== botName.toLowerCase()) return "ignored";
    const { directory } = this.services;
    const arrival: Arrival = {
      connection,
      envelope,
      key: directory.keyOf(envelope.origin),
      invocation: parsed && this.registry.match(parsed),
    };
    const { invocation } = arrival;

    if (!directory.admits(connection.policy, envelope)) {
      const mayLink =
        invocation?.command.name === "link" && envelope.origin.chatType === "direct" && !envelope.senderKind;
      if (mayLink && isOwnersInvitation(this.services, accountOf(envelope.origin), invocation.args))
        return this.#store(arrival, true);
      const refusal = refusalFor(this.services, connection, envelope, invocation?.command.name);
      return refusal ? this.#refuse(arrival, refusal) : "ignored";
    }
    if (envelope.origin.chatType === "direct") return this.#take(arrival);
    const isAddressed = Boolean(envelope.addressed || envelope.native || invocation || parsed?.addressee);
    const meantForUs = await this.#addressing.sift(arrival, isAddressed);
    return (await Promise.all(meantForUs.map((each) => this.#take(each)))).at(-1) ?? "ignored";
  }

  #take(arrival: Arrival): Promise<Receipt> {
    const text = this.#refusal(arrival);
    return text ? this.#refuse(arrival, { text }) : this.#store(arrival);
  }

  #refusal({ envelope, key, invocation }: Arrival): string | undefined {
    const { length } = envelope.text;
    if (length > MAX_MESSAGE_LENGTH)
      return `That message has ${count(length)} characters, and the limit is ${count(MAX_MESSAGE_LENGTH)}. I did not read it.`;
    if (!invocation) return envelope.native ? "There is no such command. /help lists them." : undefined;
    return invocation.command.refusal?.(callerOf(this.services, envelope, key), invocation.args);
  }

  async #store(arrival: Arrival, guest?: true): Promise<Receipt> {
    const { connection, envelope, key, invocation } = arrival;
    const { clock } = this.services;
    const timing =
      (invocation?.args === "" ? invocation.command.bareTiming : undefined) ?? invocation?.command.timing ?? "turn";
    const command = invocation && { name: invocation.command.name, args: invocation.args };
    const body: Job = {
      envelope,
      receivedAt: clock.now(),
      timing,
      attempts: 0,
      botId: connection.adapter.botId,
      command,
      guest,
    };
    const lane = inboxLane(key);
    const outcome = await this.attempts.accept(
      { lane, id: newId(), body },
      {
        once: this.#identity(arrival),
        atMost: [
          { lane, items: MAX_WAITING_MESSAGES + (timing === "turn" || timing === "queued" ? 0 : ROOM_FOR_COMMANDS) },
        ],
      },
    );
    if (outcome !== "full") return outcome === "duplicate" ? "duplicate" : "stored";
    const text = `${MAX_WAITING_MESSAGES} messages are already waiting here, so I did not take this one. Send it again later, or /stop cancels them.`;
    return this.#refuse(arrival, { text });
  }

  async #refuse(arrival: Arrival, { text, records }: Refusal): Promise<Receipt> {
    const item = outboxItem(originRoute(arrival.envelope, arrival.connection.adapter.botId), { text, literal: true });
    const outcome = await this.services.lanes.commit({
      once: this.#identity(arrival),
      atMost: [{ lane: item.lane, items: MAX_WAITING_REFUSALS }],
      enqueue: [item],
      records,
    });
    return outcome === "committed" ? "refused" : outcome === "duplicate" ? "duplicate" : "ignored";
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
  if (fault) throw new HawserError("bad-input", `The ${channel} adapter passed a message whose ${fault}.`);
  // A leading spread that gains fields gets a hidden class of its own on Node 20, which slows all that reads it.
  const { chatType, peerId, chatId, threadId, topicId } = origin;
  return Object.assign({}, incoming, { origin: { channel, accountId, chatType, peerId, chatId, threadId, topicId } });
}
