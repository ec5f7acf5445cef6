import type { Directory } from "./directory.ts";
import { type Link, OWNERS_TERMINAL, sameAccount } from "./links.ts";
import { OWNER } from "./people.ts";

/** Every stored link, with `broughtBy` filled in where the store does not have it. */
export function storedLinks(directory: Directory): Required<Link>[] {
  const links = [...directory.links.all.values()];
  const untraced = new Map<string, string[]>();
  for (const { account, personId, broughtBy } of links)
    if (!broughtBy) untraced.set(personId, [...(untraced.get(personId) ?? []), account]);
  const approvals = [...directory.pairings.all.values()].filter(({ madeOwner }) => madeOwner);

  /** Unless an approval tells, any of the person's other accounts may have brought it in, so it depends on them all. */
  function possibleSources({ account, personId }: Link): string[] {
    const isThis = (other: string): boolean => sameAccount(other, account);
    const approval = personId === OWNER && approvals.find(({ madeOwner }) => madeOwner!.some(isThis));
    if (approval) return [isThis(approval.account) ? OWNERS_TERMINAL : approval.account];
    const configured = directory.configuredPeople.get(personId)?.accounts ?? [];
    return [...configured, ...untraced.get(personId)!].filter((other) => !isThis(other));
  }
  return links.map((link) => ({ ...link, broughtBy: link.broughtBy ?? possibleSources(link) }));
}
