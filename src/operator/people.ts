import { foldAccount } from "../config/account.ts";
import { botLabel } from "../delivery/channels.ts";
import type { Needs } from "../services.ts";
import { botsOf } from "./bots.ts";
import { listPairings, type Pairings } from "./pairing.ts";

/** An account that is let in by name, whether by an approval, a link or the config. */
export interface Admitted {
  account: string;
  name?: string;
  approvedAt?: number;
  /** The person's other accounts. */
  linkedWith: string[];
  isOwner: boolean;
  isInConfig: boolean;
  /** It has an approval or a link made in chat. What the config says is undone only there. */
  canRevoke: boolean;
}

export interface People {
  waiting: Pairings["pending"];
  admitted: Admitted[];
  /** The bots that answer anyone's direct messages. */
  openBots: string[];
}

export function listPeople(services: Needs<"config" | "channels" | "directory" | "pairingRequests">): People {
  const { config, directory } = services;
  const { pending, approved, linked } = listPairings(services);
  const policies = botsOf(services).map(({ policy }) => policy);
  const admitted = new Map<string, Admitted>();
  const note = (account: string, facts: Partial<Admitted>): void => {
    const id = foldAccount(account);
    const linkedWith = directory.people.of(account)?.accounts.filter((other) => foldAccount(other) !== id) ?? [];
    const first = { account, linkedWith, isOwner: directory.isOwner(account), isInConfig: false, canRevoke: false };
    admitted.set(id, { ...(admitted.get(id) ?? first), ...facts });
  };
  for (const account of config.owner) note(account, { isInConfig: true });
  for (const { account, name, approvedAt } of approved.reverse()) note(account, { name, approvedAt, canRevoke: true });
  for (const { account, suspended } of linked) if (!suspended) note(account, { canRevoke: true });
  for (const { channel, named } of policies) for (const id of named) note(`${channel}:${id}`, { isInConfig: true });
  return {
    waiting: pending,
    admitted: [...admitted.values()],
    openBots: policies.filter(({ dmPolicy }) => dmPolicy === "open").map(botLabel),
  };
}
