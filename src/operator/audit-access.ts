// Who can reach the bot, and who is taken for whom.
import { plural } from "../base/text.ts";
import { accountOf, foldAccount, splitAccount } from "../config/account.ts";
import type { Policy } from "../identity/policy.ts";
import type { Needs } from "../services.ts";
import { botLabel } from "../delivery/channels.ts";
import { botsOf } from "./bots.ts";
import type { Finding } from "./finding.ts";

export function auditAccess(services: Needs<"config" | "directory" | "channels">): Finding[] {
  const policies = botsOf(services).map(({ policy }) => policy);
  return [...sharedSessions(services, policies), ...policies.flatMap(openDoors), ...doubtfulLinks(services, policies)];
}

function* sharedSessions(services: Needs<"config" | "directory">, policies: Policy[]): Iterable<Finding> {
  const { dmScope } = services.config.session;
  const isOpen = policies.some(({ dmPolicy }) => dmPolicy === "open");
  const people = admittedPeople(services, policies);
  if (dmScope === "main" && (isOpen || people.length > 1)) {
    yield {
      checkId: "session.dm_scope_shared",
      severity: "critical",
      title: "Several people share one DM session",
      detail: `session.dmScope is "main", so each can read what the others wrote. Admitted: ${isOpen ? "anyone" : some(people)}.`,
      remediation:
        "Remove session.dmScope, which gives everyone but the owner a session of their own. If these accounts are one person, list them in owner or session.identityLinks.",
    };
  }
  if (dmScope === "per-peer" && new Set(policies.map(({ channel }) => channel)).size > 1) {
    yield {
      checkId: "session.dm_scope_per_peer",
      severity: "warn",
      title: "The same id on two channels is taken for one person",
      detail: 'session.dmScope is "per-peer", so two strangers whose ids happen to match would share a session.',
      remediation: 'Use "per-channel-peer", and join one person\'s accounts with session.identityLinks or /link.',
    };
  }
}

/** One account for each person who can send a DM, counted across channels. */
function admittedPeople({ directory }: Needs<"directory">, policies: Policy[]): string[] {
  const { people, pairings } = directory;
  const named = policies.flatMap(({ channel, named }) => [...named].map((peerId) => accountOf({ channel, peerId })));
  // A pairing on a bot that is not known here still counts: a host may mount that bot.
  const paired = [...pairings.all.values()].filter(({ account, accountId }) =>
    policies.every(
      (policy) =>
        policy.channel !== splitAccount(account).channel ||
        policy.accountId !== accountId ||
        policy.dmPolicy === "pairing",
    ),
  );
  const accounts = [...people.owner.accounts, ...named, ...paired.map(({ account }) => account)];
  return [...new Map(accounts.map((account) => [people.of(account) ?? foldAccount(account), account])).values()];
}

function openDoors(policy: Policy): Finding[] {
  const { channel, dmPolicy, groupPolicy, groups } = policy;
  const findings: Finding[] = [];
  if (dmPolicy === "open") {
    findings.push({
      checkId: `channels.${channel}.dm_open`,
      severity: "warn",
      title: `Anyone can DM the bot on ${botLabel(policy)}`,
      detail: "Strangers can spend your model budget and use the agent's tools.",
      remediation: 'Unless the bot is meant to be public, set dmPolicy to "pairing" and take "*" out of allowFrom.',
    });
  }
  const anyRoom = groups.get("*");
  const isOpenToAll = anyRoom?.senders?.has("*") ?? (groupPolicy === "open" || anyRoom?.onlyTunes === false);
  if (groupPolicy !== "disabled" && isOpenToAll && anyRoom?.enabled !== false) {
    findings.push({
      checkId: `channels.${channel}.groups_open`,
      severity: "warn",
      title: `Everyone is answered in every room on ${botLabel(policy)}`,
      detail: "Whoever can add the bot to a room can use it.",
      remediation: 'Set groupPolicy to "allowlist", and list rooms in groups by id instead of "*".',
    });
  }
  return findings;
}

function* doubtfulLinks({ config, directory }: Needs<"config" | "directory">, policies: Policy[]): Iterable<Finding> {
  const { people } = directory;
  for (const { name, accounts } of people.all()) {
    const channelOf = (account: string): string => splitAccount(account).channel;
    const doubled = accounts.filter((one) =>
      accounts.some((other) => other !== one && channelOf(other) === channelOf(one)),
    );
    if (doubled.length > 0) {
      yield {
        checkId: "links.same_channel",
        severity: "warn",
        title: `"${name}" joins several accounts on one channel`,
        detail: `${some(doubled)} share all their history. Two accounts on one channel are often two people.`,
        remediation:
          "If they are not one person, take one out of session.identityLinks, or run `hawser pairing unlink <account>`.",
      };
    }
    const handles = accounts.filter((account) => /^(telegram|discord):.*\D|^slack:@/.test(account));
    if (handles.length > 0) {
      yield {
        checkId: "links.not_an_id",
        severity: "warn",
        title: `"${name}" lists a user name instead of an id`,
        detail: `${some(handles)} will never match a sender.`,
        remediation: "Send /whoami from that account, and use the id that it shows.",
      };
    }
  }
  const added = people.owner.accounts.filter((account) => !people.isConfigured(account));
  if (added.length > 0) {
    yield {
      checkId: "links.owner_added",
      severity: "info",
      title: `The owner has ${plural(added.length, "account")} that the config does not list`,
      detail: `${some(added)} joined by /link or by pairing, and can see and do all that the owner can.`,
      remediation: "If one is not yours, run `hawser pairing revoke <account>` or send /unlink <account>.",
    };
  }
  if (people.owner.accounts.length === 0 && policies.length > 0 && config.session.dmScope !== "main") {
    yield {
      checkId: "owner.unset",
      severity: "info",
      title: "No chat account is the owner's",
      detail:
        "Only the terminal and the web chat reach the main session, and background work has no default recipient.",
      remediation:
        'Set owner: ["<channel>:<your id>"], or approve yourself with `hawser pairing approve <code> --owner`.',
    };
  }
}

function some(accounts: string[]): string {
  return accounts.slice(0, 10).join(", ") + (accounts.length > 10 ? ` and ${accounts.length - 10} more` : "");
}
