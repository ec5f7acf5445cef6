import { type LinkOffer, type LinkSide, sideOf } from "../identity/link-offers.ts";
import { excerpt } from "../base/text.ts";
import { foldAccount, splitAccount } from "../config/account.ts";
import { notice, outboxItem } from "../delivery/delivery.ts";
import type { MovingNeeds } from "../identity/move-sessions.ts";
import { accountsOf, joinAccounts, joinRefusal } from "../identity/join-accounts.ts";
import { unlinkAccount } from "../identity/unlink-account.ts";
import { mirrorRoute } from "../turn/open-session.ts";
import type { Run } from "../turn/run.ts";
import type { Needs } from "../services.ts";
import { type Command, directOnly } from "./command.ts";

type LinkNeeds = MovingNeeds & Needs<"linkOffers" | "channels">;

export const link: Command<keyof LinkNeeds> = {
  name: "link",
  description: "Link your account on another app, to share one conversation",
  usage: "[code or confirm]",
  timing: "immediate",
  refusal: directOnly,
  letsGuestIn: isOwnersInvitation,
  run(run, args, services) {
    if (!args) return offerCode(run, services);
    return args.toLowerCase() === "confirm" ? confirm(run, services) : redeem(run, services, args);
  },
};

/** Whether someone who is not admitted may send this `/link`: only to finish one that the owner began. */
function isOwnersInvitation(account: string, args: string, { linkOffers, directory }: LinkNeeds): boolean {
  const offer =
    args.toLowerCase() === "confirm"
      ? linkOffers.awaitingConfirmation(account)
      : args && linkOffers.find(account, args);
  return typeof offer === "object" && directory.isOwner(offer.sides[0]!.account);
}

function sideFor({ caller: { account }, job: { envelope } }: Run): LinkSide {
  return { account, name: envelope.senderName && excerpt(envelope.senderName), address: envelope.origin };
}

function offerCode(run: Run, { linkOffers }: LinkNeeds): string {
  const offer = linkOffers.create(sideFor(run));
  run.draft.changes.records.push(...linkOffers.save(offer));
  return `From your other account, send me this within 10 minutes:\n/link ${offer.code}\nIt works once. Give it to nobody else: linked accounts share all their history.`;
}

function redeem(run: Run, services: LinkNeeds, code: string): string {
  const { account } = run.caller;
  const { linkOffers, directory } = services;
  const offer = linkOffers.find(account, code);
  if (offer === "too-many") return "Not linked: too many wrong codes. Wait 10 minutes, then try again.";
  if (offer === "wrong")
    return "Not linked: that code is wrong, used or expired. Send /link from your other account for a new one.";
  const first = offer.sides[0]!;
  if (sideOf(offer, account)) return "Send that code from your other account, not from the one that asked for it.";
  const refusal = joinRefusal(directory.people, first.account, account);
  if (refusal) return `Not linked: ${refusal}`;

  const second = sideFor(run);
  const joined = { ...offer, sides: [first, second], shown: accountsOf(directory.people, first.account, account) };
  run.draft.changes.records.push(...linkOffers.save(joined));
  tell(run, services, first, consentPrompt(services, joined, first, second));
  return consentPrompt(services, joined, second, first);
}

function consentPrompt({ directory }: LinkNeeds, { shown = [] }: LinkOffer, reader: LinkSide, other: LinkSide): string {
  const newOwner =
    [reader, other].some(({ account }) => directory.isOwner(account)) &&
    [reader, other].find(({ account }) => !directory.isOwner(account));
  return [
    `Link this account with ${other.account}${other.name ? ` (${other.name})` : ""}?`,
    `All history will be shared, past and future, among: ${shown.join(", ")}.`,
    newOwner && `${newOwner.account} will become the owner's, with all that the owner can see and do.`,
    "If both are yours, send /link confirm from each. If not, do nothing.",
  ]
    .filter(Boolean)
    .join("\n");
}

async function confirm(run: Run, services: LinkNeeds): Promise<string> {
  const { account } = run.caller;
  const { changes } = run.draft;
  const { linkOffers, directory, channels } = services;
  const offer = linkOffers.awaitingConfirmation(account);
  if (!offer) return "There is no link to confirm: it may have expired. Send /link to begin.";
  const own = sideOf(offer, account)!;
  const other = offer.sides.find((side) => side !== own)!;
  if (!other.confirmed) {
    changes.records.push(
      ...linkOffers.save({
        ...offer,
        sides: offer.sides.map((side) => (side === own ? { ...own, confirmed: true } : side)),
      }),
    );
    return `Confirmed here. Nothing is linked until ${other.account} also sends /link confirm.`;
  }

  changes.records.push(linkOffers.remove(offer));
  const [first, second] = offer.sides.map((side) => side.account) as [string, string];
  const isAdmitted = ({ address }: LinkSide): boolean => {
    const policy = channels.get(address)?.policy;
    return policy !== undefined && directory.admitsDirect(policy, address.peerId!);
  };
  const isAsShown = accountsOf(directory.people, first, second).join() === offer.shown?.join();
  if (
    !isAsShown ||
    joinRefusal(directory.people, first, second) ||
    !(directory.isOwner(first) || offer.sides.every(isAdmitted))
  ) {
    return "Not linked: one of the accounts has changed its links or lost its access since. Send /link to begin again.";
  }
  const { records, sessions, transcripts } = await joinAccounts(services, first, second);
  // The merge decides what becomes of this session.
  run.session.detach();
  changes.records.push(...records);
  changes.sessions.push(...sessions);
  changes.transcripts.push(...transcripts);
  const done = (side: LinkSide): string =>
    `Linked with ${side.account}. The latest conversation continues on both, and /sessions lists the others. /dock ${side.address.channel} moves my replies there.`;
  tell(run, services, other, done(own));
  return done(other);
}

function tell({ draft: { changes } }: Run, services: LinkNeeds, { address }: LinkSide, text: string): void {
  changes.enqueue.push(outboxItem({ to: address, botId: services.channels.get(address)?.adapter.botId }, notice(text)));
}

export const unlink: Command<keyof LinkNeeds> = {
  name: "unlink",
  description: "Detach this account, or one you name, from your others",
  usage: "[channel:id]",
  timing: "queued",
  refusal: directOnly,
  async run(run, args, services) {
    const { directory, config } = services;
    const person = directory.people.of(run.caller.account);
    if (!person || (!person.isOwner && person.accounts.length < 2)) return "This account is not linked to any other.";
    const wanted = args ? args.replace(/^\w+/, (channel) => channel.toLowerCase()) : run.caller.account;
    const matches = person.accounts.filter(
      (account) => foldAccount(account) === foldAccount(wanted) || splitAccount(account).channel === wanted,
    );
    const [target] = matches;
    if (!target || matches.length > 1) {
      return person.accounts.length > 0
        ? `Name one of your accounts: ${person.accounts.join(", ")}.`
        : "No account is linked to this one.";
    }
    if (directory.people.isConfigured(target)) {
      const others = person.accounts.filter((account) => !directory.people.isConfigured(account));
      return `${target} is linked in the bot's config, so the operator must change it there.${others.length > 0 ? ` You can /unlink ${others.join(" or ")}.` : ""}`;
    }
    const { unlinked, change } = await unlinkAccount(services, target, run.caller.account);
    run.draft.changes.records.push(...change.records, directory.docks.set(person.id, null));
    run.draft.changes.enqueue.push(...change.enqueue);
    run.draft.changes.dequeue.push(...change.dequeue);
    const others = unlinked.length > 1 ? `, and with it ${unlinked.slice(1).join(", ")}` : "";
    mirrorRoute(run, run.job.envelope.origin);
    if (config.session.dmScope === "main")
      return `Unlinked ${target}${others}. This bot keeps one session for all DMs, so the history is still shared.`;
    return `Unlinked ${target}${others}. It starts afresh, and the history stays with your other accounts.`;
  },
};
