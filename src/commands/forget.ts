import { createHash } from "node:crypto";
import { z } from "zod";
import { canBeForgotten, forget as forgetPerson, type ForgetNeeds } from "../actions/forget.ts";
import { newId } from "../base/ids.ts";
import { type Delivery, notice, outboxItem } from "../delivery/delivery.ts";
import { accountsOf } from "../identity/join-accounts.ts";
import { lines, list } from "../language/phrase.ts";
import type { LaneWorker } from "../store/lanes.ts";
import type { QueueItem } from "../store/port.ts";
import { isSharedByAllDms } from "../turn/cli-access.ts";
import type { Run } from "../turn/run.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

const LANE_PREFIX = "forget:";

/** A confirmed `/forget`. Its reply is worded beforehand, since the person's language is erased too. */
interface Request {
  account: string;
  reply: QueueItem<Delivery>;
}

const args = z.object({ code: z.string().transform(narrow).optional() });

export const forget: Command<"config" | "directory" | "channels", typeof args> = {
  name: "forget",
  description: words("aboutForget"),
  group: "Accounts",
  place: "direct",
  args,
  argNames: { code: words("nameCode") },
  timing: "immediate",
  refusal: ({ account, key }, _args, services) =>
    !canBeForgotten(services, account) || isSharedByAllDms(services, key) ? words("forgetShared") : undefined,
  async run(run, { code: given }, { directory }) {
    const { account } = run.caller;
    const accounts = accountsOf(directory.people, account);
    const code = codeFor(run, accounts);
    if (given !== code) {
      return {
        text: lines(given && words("forgetWrongCode"), words("forgetQuestion", { accounts: list(accounts), code })),
        choices: [{ label: words("forgetButton"), command: "forget", args: code }],
      };
    }
    // Forgetting waits for this session's lane, so it runs in another.
    const reply = outboxItem(run.replies.homeRoute!, notice(await run.language.say(words("forgotten"))));
    run.draft.changes.enqueue.push({ lane: LANE_PREFIX + newId(), id: "forget", body: { account, reply } });
    return undefined;
  },
};

/** It changes when anything more is said or linked, so an old button erases nothing that its question did not cover. */
function codeFor({ session: { row } }: Run, accounts: readonly string[]): string {
  const digest = createHash("sha256")
    .update([row.sessionId, row.lastEntryId, ...accounts].join())
    .digest();
  return String(100_000 + (digest.readUInt32BE() % 900_000));
}

/** Carries out each confirmed `/forget`, after a crash too. */
export function forgetWorker(services: ForgetNeeds): LaneWorker {
  return {
    serves: (lane) => lane.startsWith(LANE_PREFIX),
    async work(lane) {
      for (const { id, body } of (await lane.items()) as readonly QueueItem<Request>[]) {
        await forgetPerson(services, body.account);
        await lane.commit({ enqueue: [body.reply], dequeue: [{ lane: lane.name, id }] });
      }
    },
  };
}
