import { type Pairing, pairingId } from "../identity/directory.ts";
import type { PairingRequest } from "../identity/pairing-requests.ts";
import { HawserError } from "../base/errors.ts";
import { accountOf, foldAccount, splitAccount } from "../config/account.ts";
import { outboxItem } from "../delivery/delivery.ts";
import type { Change, Outcome } from "../store/port.ts";
import { accountsOf, joinAccounts, joinRefusal } from "../identity/join-accounts.ts";
import type { Services } from "../services.ts";
import type { Input } from "./inputs.ts";
import { botsOf } from "./bots.ts";

export interface Approval extends Pairing {
  /** The accounts that approving this one as the owner's made the owner's. */
  madeOwner?: string[];
}

export interface Pairings {
  /** `accounts` is the sender's, and any linked with it. */
  pending: (PairingRequest & { accounts: string[] })[];
  approved: Approval[];
}

export interface Revocation {
  account: string;
  /** No longer the owner's. */
  unlinked: string[];
  undocked: boolean;
  /** It can still send DMs: it is the owner's or in `allowFrom`, or the bot is open. */
  stillAdmitted: boolean;
}

// Always the owner, even when the config names none.
const OWNERS_TERMINAL = "terminal:owner";

export function listPairings({ pairingRequests, directory }: Services): Pairings {
  return {
    pending: pairingRequests
      .pending()
      .map((request) => ({ ...request, accounts: accountsOf(directory.people, request.account) }))
      .sort((a, b) => a.expiresAt - b.expiresAt),
    approved: [...directory.pairings.all.values()].sort((a, b) => a.approvedAt - b.approvedAt),
  };
}

export function findRequest<Request extends PairingRequest>(pending: Request[], code: string): Request {
  const request = pending.find((candidate) => candidate.code === code.trim().toUpperCase());
  if (request) return request;
  throw new HawserError(
    "not-found",
    `No request has the code ${code}. A code lasts an hour; \`hawser pairing list\` shows those waiting.`,
  );
}

export async function approvePairing(services: Services, { code, owner }: Input<"approve">): Promise<Approval> {
  const { pairingRequests, directory, channels, lanes, clock } = services;
  // A conflict means that a turn ended in one of the sessions being joined.
  for (let tries = 0; tries < 20; tries++) {
    const request = findRequest(pairingRequests.pending(), code);
    const { account, accountId, name } = request;
    const joins = owner && !directory.isOwner(account);
    const madeOwner = joins ? accountsOf(directory.people, account) : undefined;
    const joining = joins ? await joinOwner(services, account) : {};
    const approval: Approval = { account, accountId, name, approvedAt: clock.now(), madeOwner };
    const to = { ...splitAccount(account), accountId, chatType: "direct" as const };
    const text = `You are approved${owner ? ", as the owner" : ""}. I kept nothing that you wrote before, so please send it again.`;
    const outcome: Outcome = await lanes.commit({
      ...joining,
      records: [
        ...(joining.records ?? []),
        pairingRequests.close(request),
        directory.pairings.set(pairingId(accountId, account), approval),
      ],
      enqueue: [outboxItem({ to, botId: channels.get(to)?.adapter.botId }, { text, literal: true })],
    });
    if (outcome === "committed") return approval;
  }
  throw new HawserError("store-failed", "The owner's conversation is too busy to join just now. Try again.");
}

function joinOwner(services: Services, account: string): Promise<Change> {
  const refusal = joinRefusal(services.directory.people, OWNERS_TERMINAL, account);
  if (refusal) throw new HawserError("bad-input", `${account} cannot be made the owner's: ${refusal}`);
  return joinAccounts(services, OWNERS_TERMINAL, account);
}

/** On every bot that the account was approved for. */
export async function revokePairing(services: Services, { account }: Input<"revoke">): Promise<Revocation> {
  const { directory, store } = services;
  const { pairings, links, docks } = directory;
  const folded = foldAccount(account);
  const isTheirs = (pairing: Pairing): boolean => foldAccount(pairing.account) === folded;
  const approvals: Approval[] = [...pairings.all.values()].filter(isTheirs);
  if (approvals.length === 0)
    throw new HawserError("not-found", `${account} is not paired. \`hawser pairing list\` shows who is.`);

  const unlinked = approvals
    .flatMap(({ madeOwner = [] }) => madeOwner)
    .filter((linked) => directory.isOwner(linked) && !directory.people.isConfigured(linked));
  const leaving = new Set([folded, ...unlinked.map(foldAccount)]);
  const undocking = docks.removeWhere((dock) => leaving.has(foldAccount(accountOf(dock))));
  await store.commit({
    records: [
      ...pairings.removeWhere(isTheirs),
      ...unlinked.map((linked) => links.set(foldAccount(linked), null)),
      ...undocking,
    ],
  });
  const { channel, peerId } = splitAccount(account);
  const stillAdmitted =
    directory.isOwner(account) ||
    botsOf(services).some(({ policy }) => policy.channel === channel && directory.admitsDirect(policy, peerId));
  return { account, unlinked, undocked: undocking.length > 0, stillAdmitted };
}
