import { z } from "zod";
import { accountOf } from "../config/account.ts";
import { excerpt } from "../base/text.ts";
import { outboxItem } from "../delivery/delivery.ts";
import { accountsOf, joinAccounts, joinRefusal } from "../identity/join-accounts.ts";
import { type LinkOffer, type LinkSide, sideOf } from "../identity/link-offers.ts";
import type { MovingNeeds } from "../identity/move-sessions.ts";
import { lines, list, type Phrase, sentences } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import type { Run } from "../turn/run.ts";
import { isEnabled } from "./access.ts";
import { type Answer, contentOf, type Offer } from "./answer.ts";
import type { Command } from "./command.ts";
import { hasSeveralChannels } from "./dock.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

type LinkNeeds = MovingNeeds & Needs<"linkOffers" | "channels" | "languages">;

// A button adds the offer's code, so that it can never confirm a later offer.
const CONFIRMATION = /^confirm(?:\s+(\S+))?$/i;

const args = z.object({ code: z.string().transform(narrow).optional() });

export const link: Command<keyof LinkNeeds, typeof args> = {
  name: "link",
  description: words("aboutLink"),
  group: "Accounts",
  isUseful: hasSeveralChannels,
  place: "direct",
  args,
  argNames: { code: words("nameCode") },
  timing: "immediate",
  letsGuestIn: ({ origin }, typed, services) =>
    origin.chatType === "direct" && isOwnersInvitation(accountOf(origin), typed, services),
  run(run, { code }, services) {
    if (!code) return offerCode(run, services);
    return CONFIRMATION.test(code) ? confirm(run, services, code) : redeem(run, services, code);
  },
};

/** Whether someone who is not admitted may send this `/link`: only to finish one that the owner began. */
function isOwnersInvitation(account: string, typed: string, services: LinkNeeds): boolean {
  const code = narrow(typed);
  const offer = CONFIRMATION.test(code)
    ? offerToConfirm(services, account, code)
    : code && services.linkOffers.find(account, code);
  return typeof offer === "object" && services.directory.isOwner(offer.sides[0]!.account);
}

function offerToConfirm({ linkOffers }: LinkNeeds, account: string, confirmation: string): LinkOffer | undefined {
  const offer = linkOffers.awaitingConfirmation(account);
  const code = CONFIRMATION.exec(confirmation)![1];
  return !code || code.toUpperCase() === offer?.code ? offer : undefined;
}

function sideFor({ caller: { account }, job: { envelope } }: Run): LinkSide {
  return { account, name: envelope.senderName && excerpt(envelope.senderName), address: envelope.origin };
}

function offerCode(run: Run, { linkOffers }: LinkNeeds): Phrase {
  const offer = linkOffers.create(sideFor(run));
  run.draft.changes.records.push(...linkOffers.save(offer));
  return words("linkOffer", { code: offer.code });
}

async function redeem(run: Run, services: LinkNeeds, code: string): Promise<Answer> {
  const { account } = run.caller;
  const { linkOffers, directory } = services;
  const offer = linkOffers.find(account, code);
  if (offer === "too-many") return words("linkTooManyCodes");
  if (offer === "wrong") return words("linkWrongCode");
  const first = offer.sides[0]!;
  if (sideOf(offer, account)) return words("linkSameAccount");
  const refusal = joinRefusal(directory.people, first.account, account);
  if (refusal) return words(refusal === "linked" ? "linkAlreadyLinked" : "linkTwoPeople");

  const second = sideFor(run);
  const joined = { ...offer, sides: [first, second], shown: accountsOf(directory.people, first.account, account) };
  run.draft.changes.records.push(...linkOffers.save(joined));
  await tell(run, services, first, consentPrompt(services, joined, first, second));
  return consentPrompt(services, joined, second, first);
}

function consentPrompt(
  { directory }: LinkNeeds,
  { code, shown = [] }: LinkOffer,
  reader: LinkSide,
  other: LinkSide,
): Offer {
  const newOwner =
    [reader, other].some(({ account }) => directory.isOwner(account)) &&
    [reader, other].find(({ account }) => !directory.isOwner(account));
  const text = lines(
    words("linkQuestion", {
      other: other.name ? `${other.account} (${other.name})` : other.account,
      accounts: list(shown),
    }),
    newOwner && words("linkNewOwner", { account: newOwner.account }),
    words("linkHowToConfirm"),
  );
  return { text, choices: [{ label: words("linkConfirmButton"), command: "link", args: `confirm ${code}` }] };
}

async function confirm(run: Run, services: LinkNeeds, confirmation: string): Promise<Phrase> {
  const { account } = run.caller;
  const { changes } = run.draft;
  const { linkOffers, directory, channels } = services;
  const offer = offerToConfirm(services, account, confirmation);
  if (!offer) return words("linkNothingToConfirm");
  const own = sideOf(offer, account)!;
  const other = offer.sides.find((side) => side !== own)!;
  if (!other.confirmed) {
    changes.records.push(
      ...linkOffers.save({
        ...offer,
        sides: offer.sides.map((side) => (side === own ? { ...own, confirmed: true } : side)),
      }),
    );
    return words("linkHalfConfirmed", { other: other.account });
  }

  changes.records.push(...linkOffers.remove(offer));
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
    return words("linkChanged");
  }
  const done = (side: LinkSide): Phrase =>
    sentences(
      words("linked", { other: side.account }),
      isEnabled(services.config, { name: "sessions" }) && words("linkedSessionsHint"),
      isEnabled(services.config, { name: "dock" }) && words("linkedDockHint", { channel: side.address.channel }),
    );
  await tell(run, services, other, done(own));
  // Last, since a turn that ends between this and the commit makes the command run again.
  const { records, sessions, transcripts } = await joinAccounts(services, first, second);
  // The merge decides what becomes of this session.
  run.session.detach();
  changes.records.push(...records);
  changes.sessions.push(...sessions);
  changes.transcripts.push(...transcripts);
  return done(other);
}

async function tell({ draft }: Run, services: LinkNeeds, { address }: LinkSide, answer: Answer): Promise<void> {
  const adapter = services.channels.get(address)?.adapter;
  const content = await contentOf(answer, services.languages.at(address), adapter);
  draft.changes.enqueue.push(outboxItem({ to: address, botId: adapter?.botId }, content));
}
