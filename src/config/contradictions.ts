import { foldAccount, splitAccount } from "./account.ts";
import type { Config } from "./schema.ts";

/** Faults that lie between fields, each as `path: what is wrong`. */
export function contradictions(config: Config): string[] {
  const faults: string[] = [];
  const linkOf = new Map<string, string>();
  const names = new Map<string, string>();
  const ownerIds = config.owner.map(foldAccount);

  for (const [name, accounts] of Object.entries(config.session.identityLinks)) {
    const path = `session.identityLinks.${name}`;
    const twin = names.get(name.toLowerCase());
    if (twin) faults.push(`${path}: differs from "${twin}" only in case, so the two would share a session`);
    names.set(name.toLowerCase(), name);
    if (name.startsWith("~")) faults.push(`${path}: names that start with ~ belong to links made with /link`);
    if (name.toLowerCase() === "owner" && !accounts.some((account) => ownerIds.includes(foldAccount(account)))) {
      faults.push(`${path}: this name is the owner's. Rename the link, or put one of its ids in "owner"`);
    }
    for (const account of accounts) {
      const other = linkOf.get(foldAccount(account));
      if (other && other !== name) faults.push(`${path}: ${account} is also in "${other}", and can be only one person`);
      linkOf.set(foldAccount(account), name);
    }
  }

  for (const [index, id] of ownerIds.entries()) {
    const { channel } = splitAccount(id);
    const rival = ownerIds.slice(0, index).find((other) => other !== id && splitAccount(other).channel === channel);
    if (rival && (!linkOf.has(id) || linkOf.get(id) !== linkOf.get(rival))) {
      faults.push(
        `owner[${index}]: ${rival} and ${id} would share one conversation. "owner" is one person, not a list of ` +
          "admins: put other people in allowFrom, or join the two in session.identityLinks if both are yours",
      );
    }
  }

  const jobIds = new Set<string>();
  for (const [index, { id }] of config.cron.jobs.entries()) {
    if (jobIds.has(id)) faults.push(`cron.jobs[${index}].id: "${id}" is used twice`);
    jobIds.add(id);
  }
  for (const name of ["agent", "wake"]) {
    if (config.hooks.routes[name]) faults.push(`hooks.routes.${name}: /hooks/${name} is built in. Choose another name`);
  }
  return faults;
}
