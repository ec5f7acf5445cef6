// Whether a message is let in, and what is said to a sender who is not.
import type { Envelope } from "../channel/envelope.ts";
import type { Answer } from "../commands/answer.ts";
import type { AnyCommand } from "../commands/command.ts";
import { accountOf } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import type { RecordChange } from "../store/port.ts";
import type { Needs } from "../services.ts";
import { words } from "./messages/index.ts";

export interface Refusal {
  text: Answer;
  records?: RecordChange[];
}

/** Undefined where silence is the answer. A command is always told why, unless the whole kind of chat is off. */
export function refusalFor(
  { pairingRequests, directory }: Needs<"pairingRequests" | "directory">,
  { policy }: Connection,
  envelope: Envelope,
  command?: AnyCommand,
): Refusal | undefined {
  const isRoom = envelope.origin.chatType !== "direct";
  const account = accountOf(envelope.origin);
  const request = !isRoom && !envelope.senderKind && policy.dmPolicy === "pairing" && pairingRequests.open(envelope);
  if (request) return { text: words("pairingCode", { account, code: request.code }), records: request.records };
  const isOff = isRoom
    ? policy.groupPolicy === "disabled" || directory.room(policy, envelope)?.enabled === false
    : policy.dmPolicy === "disabled";
  if (!envelope.native && (!command || (isOff && (isRoom || !command.letsGuestIn)))) return undefined;
  if (isRoom) return { text: words("notInThisRoom", { room: envelope.origin.chatId, account }) };
  return { text: policy.dmPolicy === "pairing" ? words("notYetAdmitted") : words("notAdmitted", { account }) };
}
