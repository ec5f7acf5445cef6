import { type Pairing, pairingId } from "../identity/directory.ts";
import { words } from "../identity/messages/index.ts";
import type { PairingRequest } from "../identity/pairing-requests.ts";
import { HawserError } from "../base/errors.ts";
import { splitAccount } from "../config/account.ts";
import { notice, outboxItem } from "../delivery/delivery.ts";
import type { Change, Outcome, RecordChange } from "../store/port.ts";
import { accountsOf, joinAccounts, joinRefusal } from "../identity/join-accounts.ts";
import { type Link, OWNERS_TERMINAL, sameAccount } from "../identity/links.ts";
import type { MovingNeeds } from "../identity/move-sessions.ts";
import { storedLinks } from "../identity/stored-links.ts";
import { unlinkAccount } from "../identity/unlink-account.ts";
import type { Needs } from "../services.ts";
import { botsOf } from "./bots.ts";
import type { Input } from "./inputs.ts";

export interface Pairings {
  /** `accounts` is the sender's, and any linked with it. */
  pending: (PairingRequest & { accounts: string[] })[];
  approved: Pairing[];
  /** The links made in chat or by pairing. One is `suspended` while the config lacks the account that brought it in. */
  linked: (Required<Link> & { suspended: boolean })[];
}

/** What revoking or unlinking an account did. */
export interface Revocation {
  account: string;
  /** The accounts that lost their link: this one, and all that it brought in. */
  unlinked: string[];
  undocked: boolean;
  /** It can still send DMs: it is the owner's, approved or in `allowFrom`, or the bot is open. */
  stillAdmitted: boolean;
  /** The config says whose account it is, so only the config can unlink it. */
  inConfig: boolean;
}

type RevokingNeeds = Needs<
  "config" | "channels" | "directory" | "lanes" | "linkOffers" | "store" | "clock" | "languages"
>;

const MAX_TRIES = 20;

export function listPairings({ pairingRequests, directory }: Needs<"pairingRequests" | "directory">): Pairings {
  return {
    pending: pairingRequests
      .pending()
      .map((request) => ({ ...request, accounts: accountsOf(directory.people, request.account) }))
      .sort((a, b) => a.expiresAt - b.expiresAt),
    approved: [...directory.pairings.all.values()].sort((a, b) => a.approvedAt - b.approvedAt),
    linked: storedLinks(directory).map((link) => ({ ...link, suspended: !directory.people.of(link.account) })),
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

export async function approvePairing(
  services: MovingNeeds & Needs<"pairingRequests" | "channels" | "lanes" | "languages">,
  { code, owner }: Input<"approve">,
): Promise<Pairing> {
  const { pairingRequests, directory, channels, lanes, clock } = services;
  // A conflict means that a turn ended in one of the sessions being joined.
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const request = findRequest(pairingRequests.pending(), code);
    const { account, accountId, name } = request;
    const to = { ...splitAccount(account), accountId, chatType: "direct" as const };
    const dmPolicy = channels.get(to)?.policy.dmPolicy;
    if (!owner && (dmPolicy === "allowlist" || dmPolicy === "disabled"))
      throw new HawserError(
        "bad-input",
        `That bot's dmPolicy is now "${dmPolicy}", so an approval would admit nobody.`,
      );
    const joins = owner && !directory.isOwner(account);
    const madeOwner = joins ? accountsOf(directory.people, account) : undefined;
    const joining = joins ? await joinOwner(services, account) : {};
    const approval: Pairing = { account, accountId, name, approvedAt: clock.now(), madeOwner };
    const text = await services.languages
      .ofAccount(account, request.locale)
      .say(words(owner ? "approvedAsOwner" : "approved"));
    const outcome: Outcome = await lanes.commit({
      ...joining,
      records: [
        ...(joining.records ?? []),
        pairingRequests.close(request),
        directory.pairings.set(pairingId(accountId, account), approval),
      ],
      enqueue: [outboxItem({ to, botId: channels.get(to)?.adapter.botId }, notice(text))],
    });
    if (outcome === "committed") return approval;
  }
  throw new HawserError("store-failed", "The owner's conversation is too busy to join just now. Try again.");
}

function joinOwner(services: MovingNeeds, account: string): Promise<Change> {
  const refusal = joinRefusal(services.directory.people, OWNERS_TERMINAL, account);
  const reasons = { linked: "it is already", configured: "the config lists these as two people, so join them there" };
  if (refusal) throw new HawserError("bad-input", `${account} cannot be made the owner's: ${reasons[refusal]}.`);
  return joinAccounts(services, OWNERS_TERMINAL, account);
}

/** Ends the account's approvals, on every bot, and unlinks it. */
export function revokePairing(services: RevokingNeeds, { account }: Input<"revoke">): Promise<Revocation> {
  const approvals = services.directory.pairings.removeWhere((pairing) => sameAccount(pairing.account, account));
  return removeAccount(services, account, approvals);
}

/** Takes the account from its person, with all that it brought in. `alsoRemoved` is stored in the same commit. */
export async function removeAccount(
  services: RevokingNeeds,
  account: string,
  alsoRemoved: RecordChange[] = [],
): Promise<Revocation> {
  const { directory, lanes } = services;
  const inConfig = directory.people.isConfigured(account);
  // A conflict means that one of the accounts made a link meanwhile, which must go too.
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { unlinked, undocked, change } = await unlinkAccount(services, account);
    const records = [...change.records, ...alsoRemoved];
    if (records.length === 0) throw nothingToUndo(account, inConfig);
    if ((await lanes.commit({ ...change, records })) !== "committed") continue;
    const { channel, peerId } = splitAccount(account);
    const stillAdmitted =
      directory.isOwner(account) ||
      botsOf(services).some(({ policy }) => policy.channel === channel && directory.admitsDirect(policy, peerId));
    return { account, unlinked, undocked, stillAdmitted, inConfig };
  }
  throw new HawserError("store-failed", `The links of ${account} keep changing, so nothing was done. Try again.`);
}

function nothingToUndo(account: string, inConfig: boolean): HawserError {
  if (inConfig)
    return new HawserError(
      "bad-input",
      `${account} is in the config's owner or session.identityLinks. Remove it there.`,
    );
  return new HawserError(
    "not-found",
    `There is nothing to undo for ${account}. \`hawser pairing list\` shows who is approved or linked.`,
  );
}
