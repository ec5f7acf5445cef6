import { describeOpenApprovals } from "../approvals/commands.ts";
import { asJobs } from "../inbox/job.ts";
import { joined, lines, list, type Phrase, sentences, verbatim } from "../language/phrase.ts";
import { duration, time } from "../language/times.ts";
import type { Needs } from "../services.ts";
import { nextExpiry } from "../sessions/expiry.ts";
import { previewOf } from "../sessions/history.ts";
import { isSharedByAllDms } from "../turn/cli-access.ts";
import { contextUsed } from "../turn/context-use.ts";
import { promptPartsOf } from "../turn/request.ts";
import type { Run } from "../turn/run.ts";
import { accessRefusal } from "./access.ts";
import { channelName } from "./channel-name.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { modelTitle } from "./model.ts";
import { sessions } from "./sessions.ts";
import { describeActivation, describeThinking, describeUsage, type ToggleNeeds } from "./toggles.ts";

const BAR_LENGTH = 10;

export const status: Command<"config" | "clock" | "store" | "workspace" | "channels" | keyof ToggleNeeds> = {
  name: "status",
  description: words("aboutStatus"),
  isPrivate: true,
  isAboutSession: true,
  timing: "immediate",
  async run(run, _args, services) {
    const { session, caller } = run;
    const { config, clock, directory, models } = services;
    const { row } = session;
    const model = models.of(row);
    const window = model.contextWindow;
    const { used, estimated } = await contextUsed(session, promptPartsOf(run, services));
    const expiry = nextExpiry(config, row, run.job.envelope.origin);
    const dock = !caller.inRoom && directory.dockOf(caller.account);
    // How a shared session began is someone's words, which not everyone in it may read.
    const isOthers =
      caller.inRoom || accessRefusal(services, caller, sessions) || isSharedByAllDms(services, caller.key);
    const title = row.label ?? (isOthers ? undefined : previewOf(await session.history()));

    const now = lines(
      title !== undefined && verbatim(`“${title}”`),
      words("statusModel", { model: modelTitle(model) }),
      words(estimated ? "statusContextEstimated" : "statusContext", { used, window, share: used / window }),
      bar(used / window),
      await activity(run, services),
      describeOpenApprovals(services, row),
      dock && words("statusDock", { channel: channelName(dock.channel) }),
    );
    const details = lines(
      joined(" · ", [
        describeThinking(run, services),
        describeUsage(run),
        caller.inRoom && describeActivation(run, services),
      ]),
      row.spentTokens && words("statusSpent", { tokens: row.spentTokens }),
      row.compactionCount && words("statusCompactions", { count: row.compactionCount }),
      words("statusAge", { duration: duration(clock.now() - row.sessionStartedAt!) }),
      expiry && words("statusNextReset", { time: time(expiry.at, config.session.timezone), reason: expiry.reason }),
      words("statusKey", { key: session.key }),
    );
    return joined("\n\n", [now, details]);
  },
};

export const whoami: Command<"directory"> = {
  name: "whoami",
  description: words("aboutWhoami"),
  group: "Accounts",
  isPrivate: true,
  timing: "immediate",
  needsNoSession: true,
  run({ caller: { account, inRoom, isOwner }, job }, _args, { directory }) {
    if (inRoom) return sentences(words("youAre", { account }), words("thisRoom", { id: job.envelope.origin.chatId }));
    const others = directory.people.of(account)?.accounts.filter((other) => other !== account) ?? [];
    return sentences(
      words(isOwner ? "youAreOwner" : "youAre", { account }),
      others.length > 0 && words("linkedWith", { accounts: list(others) }),
    );
  },
};

function bar(share: number): Phrase {
  const filled = Math.min(BAR_LENGTH, Math.round(share * BAR_LENGTH));
  return verbatim("▰".repeat(filled) + "▱".repeat(BAR_LENGTH - filled));
}

/** Undefined if nothing is running or waiting. */
async function activity({ assignment }: Run, { store, clock }: Needs<"store" | "clock">): Promise<Phrase | undefined> {
  const { lane, overtakes } = assignment;
  const turns = asJobs(await store.queue(lane.name)).filter(({ body }) => body.timing === "turn").length;
  const waiting = turns - (overtakes ? 1 : 0);
  if (!overtakes && waiting === 0) return undefined;
  return joined(" · ", [
    overtakes && words("statusRunning", { duration: duration(clock.now() - overtakes.startedAt) }),
    waiting > 0 && words("statusWaiting", { count: waiting }),
  ]);
}
