// Whether a message is let in, and what is said to a sender who is not.
import type { Envelope } from "../channel/envelope.ts";
import type { AnyCommand } from "../commands/command.ts";
import { accountOf } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import type { RecordChange } from "../store/port.ts";
import type { Needs } from "../services.ts";

export interface Refusal {
  text: string;
  records?: RecordChange[];
}

/** Undefined where silence is the answer. A command is always told why, unless the whole kind of chat is off. */
export function refusalFor(
  { pairingRequests }: Needs<"pairingRequests">,
  { policy }: Connection,
  envelope: Envelope,
  command?: AnyCommand,
): Refusal | undefined {
  const isRoom = envelope.origin.chatType !== "direct";
  const account = accountOf(envelope.origin);
  const request = !isRoom && !envelope.senderKind && policy.dmPolicy === "pairing" && pairingRequests.open(envelope);
  if (request) {
    const text =
      `I only talk to people my operator has approved. You are ${account}, and your pairing code is ${request.code}. ` +
      `It lasts an hour. The operator lets you in with:\nhawser pairing approve ${request.code}`;
    return { text, records: request.records };
  }
  const isOff = (isRoom ? policy.groupPolicy : policy.dmPolicy) === "disabled";
  if (!envelope.native && (!command || (isOff && (isRoom || !command.letsGuestIn)))) return undefined;
  if (isRoom)
    return {
      text: `I do not answer you in this room. The operator can add ${envelope.origin.chatId} to groups, or ${account} to allowFrom.`,
    };
  if (policy.dmPolicy === "pairing")
    return { text: "You are not admitted yet: my operator must first approve the code that I sent you." };
  return { text: `You are not admitted. The operator can add ${account} to allowFrom.` };
}
