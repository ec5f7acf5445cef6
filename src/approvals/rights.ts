// Who is asked, and who may answer. Both follow today's config and links, so no right outlives its source.
import type { Address, Envelope } from "../channel/envelope.ts";
import { accountOf, foldId } from "../config/account.ts";
import { addressOf, taskAddress } from "../delivery/routes.ts";
import { accountsOf } from "../identity/join-accounts.ts";
import { sameAccount } from "../identity/links.ts";
import type { Needs } from "../services.ts";
import type { Approval } from "./approval.ts";

export type RightsNeeds = Needs<"config" | "directory" | "channels">;

type Question = Pick<Approval, "call" | "cause" | "causedBy">;

/** The person or room that the config names for this tool. */
export function namedApprover({ config, directory, channels }: RightsNeeds, tool: string): Address | undefined {
  const recipient = config.approvals[Object.hasOwn(config.approvals, tool) ? tool : "*"];
  return recipient === undefined ? undefined : addressOf(directory, channels, recipient);
}

/** Where the question goes, before any dock. Undefined if there is nobody to ask. */
export function askedAt(services: RightsNeeds, question: Question): Address | undefined {
  const { envelope, task } = question.cause;
  const approver = namedApprover(services, question.call.part.name);
  if (approver) {
    const isCauser = approver.chatType === "direct" && hasCaused(services, question, accountAt(approver));
    return isCauser ? undefined : approver;
  }
  if (task) return taskAddress(services, task);
  return envelope.senderKind ? undefined : envelope.origin;
}

/** Whether the question was put to this sender, in this chat or in one of their DMs. */
export function wasAskedOf(services: RightsNeeds, question: Question, sender: Envelope): boolean {
  const address = askedAt(services, question);
  return address !== undefined && isAt(services, address, sender) && mayAnswer(services, question, sender);
}

export function mayAnswer(services: RightsNeeds, question: Question, sender: Envelope): boolean {
  const { directory, channels } = services;
  const account = accountOf(sender.origin);
  if (sender.senderKind) return false;
  const approver = namedApprover(services, question.call.part.name);
  if (approver)
    return !hasCaused(services, question, account) && (directory.isOwner(account) || isAt(services, approver, sender));

  if (directory.isOwner(account)) return true;
  // Being named for another tool lets someone send the command, and gives them no say here.
  const policy = channels.get(sender.origin)?.policy;
  if (!policy || !directory.admits(policy, sender)) return false;
  const { envelope, task } = question.cause;
  if (!task) return isSamePerson(services, accountOf(envelope.origin), account);
  const recipient = taskAddress(services, task);
  return recipient !== undefined && isAt(services, recipient, sender);
}

/** Whether the config names this sender, or their room, for any tool. */
export function isNamedApprover(services: RightsNeeds, sender: Envelope): boolean {
  const tools = Object.keys(services.config.approvals);
  return !sender.senderKind && tools.some((tool) => isAt(services, namedApprover(services, tool)!, sender));
}

function hasCaused(services: RightsNeeds, { causedBy }: Question, account: string): boolean {
  return causedBy.some((causer) => isSamePerson(services, causer, account));
}

function isAt(services: RightsNeeds, address: Address, { origin, parentChatId }: Envelope): boolean {
  // In a room, an address with a member is that member's and not the room's.
  if (address.peerId !== undefined && !isSamePerson(services, accountAt(address), accountOf(origin))) return false;
  if (address.chatType === "direct") return true;
  const { channel } = address;
  const isThatRoom = (id = ""): boolean => foldId(channel, id) === foldId(channel, address.chatId!);
  if (origin.chatType === "direct" || origin.channel !== channel) return false;
  return isThatRoom(origin.chatId) || isThatRoom(parentChatId);
}

function isSamePerson({ directory: { people } }: RightsNeeds, one: string, other: string): boolean {
  return sameAccount(one, other) || (people.of(one) !== undefined && people.of(one) === people.of(other));
}

function accountAt({ channel, peerId }: Address): string {
  return accountOf({ channel, peerId: peerId! });
}

/** For a sub-agent's call, the person whose message started the sub-agent. */
export function causersOf({ directory }: RightsNeeds, { envelope, task }: Approval["cause"]): string[] {
  return accountsOf(directory.people, accountOf(task?.parent?.origin ?? envelope.origin));
}
