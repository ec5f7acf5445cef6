import { z } from "zod";
import { foldAccount, splitAccount } from "../config/account.ts";
import type { MovingNeeds } from "../identity/move-sessions.ts";
import { unlinkAccount } from "../identity/unlink-account.ts";
import { list, sentences, verbatim } from "../language/phrase.ts";
import { mirrorRoute } from "../turn/open-session.ts";
import type { Command } from "./command.ts";
import { hasSeveralChannels } from "./dock.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

const args = z.object({ account: z.string().transform(narrow).optional() });

export const unlink: Command<keyof MovingNeeds | "linkOffers" | "channels" | "languages", typeof args> = {
  name: "unlink",
  description: words("aboutUnlink"),
  group: "Accounts",
  isUseful: hasSeveralChannels,
  place: "direct",
  args,
  argNames: { account: words("nameAccount") },
  timing: "queued",
  async run(run, { account: written }, services) {
    const { directory, config } = services;
    const person = directory.people.of(run.caller.account);
    if (!person || (!person.isOwner && person.accounts.length < 2)) return words("notLinked");
    const wanted = written ? written.replace(/^\w+/, (channel) => channel.toLowerCase()) : run.caller.account;
    const matches = person.accounts.filter(
      (account) => foldAccount(account) === foldAccount(wanted) || splitAccount(account).channel === wanted,
    );
    const [target] = matches;
    if (!target || matches.length > 1) {
      if (person.accounts.length === 0) return words("notLinked");
      const choices = person.accounts.map((account) => ({
        label: verbatim(account),
        command: "unlink",
        args: account,
      }));
      return { text: words("unlinkWhich", { accounts: list(person.accounts, "disjunction") }), choices };
    }
    if (directory.people.isConfigured(target)) {
      const others = person.accounts.filter((account) => !directory.people.isConfigured(account));
      return sentences(
        words("unlinkInConfig", { account: target }),
        others.length > 0 && words("unlinkOthers", { accounts: list(others, "disjunction") }),
      );
    }
    const { unlinked, change } = await unlinkAccount(services, target, run.caller.account);
    run.draft.changes.records.push(...change.records, directory.docks.set(person.id, null));
    run.draft.changes.enqueue.push(...change.enqueue);
    run.draft.changes.dequeue.push(...change.dequeue);
    run.draft.changes.transcripts.push(...change.transcripts);
    mirrorRoute(run, run.job.envelope.origin);
    return sentences(
      unlinked.length > 1
        ? words("unlinkedWithOthers", { account: target, others: list(unlinked.slice(1)) })
        : words("unlinked", { account: target }),
      words(config.session.dmScope === "main" ? "unlinkedStillShared" : "unlinkedAfresh"),
    );
  },
};
