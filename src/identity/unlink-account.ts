// Taking an account from its person, with all that it brought in.
import { accountOf, foldAccount } from "../config/account.ts";
import type { Needs } from "../services.ts";
import { type Link, linksBroughtBy, sameAccount } from "./links.ts";
import { isMadeInChat } from "./people.ts";
import { storedLinks } from "./stored-links.ts";
import { type Withholding, withholdReplies } from "./unsent-replies.ts";

export interface Unlinking {
  /** The accounts that lose their link. One that the config lists is never among them. */
  unlinked: string[];
  undocked: boolean;
  /** For one commit. It conflicts if one of these accounts makes a link first. */
  change: Withholding;
}

/** `askedBy` is the account that sent `/unlink`, if one did. */
export async function unlinkAccount(
  services: Needs<"directory" | "linkOffers" | "store" | "clock" | "languages">,
  account: string,
  askedBy = "",
): Promise<Unlinking> {
  const { directory, linkOffers } = services;
  const { people, links, docks } = directory;
  // The stored links decide, not `people`: the CLI may have been given less config than the gateway has.
  const stored = storedLinks(directory);
  const ended = [...stored.filter((link) => sameAccount(link.account, account)), ...linksBroughtBy(stored, [account])];
  const keeper = keeperOfHistory(stored, ended, askedBy);
  const removed = ended.filter((link) => link !== keeper).map((link) => link.account);
  const unlinked = removed.filter((each) => !people.isConfigured(each));

  const leaving = new Set([account, ...unlinked].map(foldAccount));
  const undocking = docks.removeWhere((dock) => leaving.has(foldAccount(accountOf(dock))));
  const records = [
    ...removed.map((each) => links.swap(foldAccount(each), null)),
    ...(keeper ? [links.swap(foldAccount(keeper.account), { ...keeper, broughtBy: [] })] : []),
    ...undocking,
    ...linkOffers.cancelFor([...leaving]),
  ];
  // An account that chooses to leave still gets the answers that it asked for.
  const putOut = unlinked.filter((each) => !(sameAccount(each, askedBy) && sameAccount(each, account)));
  const withheld = await withholdReplies(services, putOut);
  const change = { ...withheld, records: [...records, ...withheld.records] };
  return { unlinked, undocked: undocking.length > 0, change };
}

/** A person made in chat keeps one account, or nobody could reach their history. */
function keeperOfHistory(stored: Link[], ended: Link[], askedBy: string): Link | undefined {
  const [named, ...broughtIn] = ended;
  if (!named || !isMadeInChat(named.personId)) return undefined;
  if (stored.some((link) => link.personId === named.personId && !ended.includes(link))) return undefined;
  return broughtIn.find(({ account }) => sameAccount(account, askedBy)) ?? broughtIn[0] ?? named;
}
