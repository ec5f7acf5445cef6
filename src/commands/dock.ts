import { z } from "zod";
import { type Clock, SECOND } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import type { Address } from "../channel/envelope.ts";
import { foldAccount, LOCAL_CHANNELS, splitAccount } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import { showChunk } from "../delivery/show.ts";
import { OWNER, type Person } from "../identity/people.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Language } from "../language/language.ts";
import { lines, type Phrase } from "../language/phrase.ts";
import { layOut } from "../markup/lay-out.ts";
import type { Needs } from "../services.ts";
import { mirrorRoute } from "../turn/open-session.ts";
import { type AccessNeeds, accessRefusal } from "./access.ts";
import { listChoices, type Offer } from "./answer.ts";
import { channelName } from "./channel-name.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

/** `/dock-slack` is `/dock slack`, in a form that a native menu can hold. */
export const DOCK_PREFIX = "dock-";

const GREETING_SECONDS = 10;

/** With one channel, there is nowhere else for a conversation to go. */
export function hasSeveralChannels({ channels }: Needs<"channels">, toOwner: boolean): boolean {
  return channels.names().filter((name) => toOwner || !LOCAL_CHANNELS.includes(name)).length > 1;
}

const args = z.object({ channel: z.string().transform(narrow).optional() });

export const dock: Command<"channels" | "clock" | keyof AccessNeeds, typeof args> = {
  name: "dock",
  description: words("aboutDock"),
  group: "Accounts",
  isUseful: hasSeveralChannels,
  place: "direct",
  args,
  argNames: { channel: words("nameChannel") },
  completions: ({ channels }) => channels.names().filter((name) => !LOCAL_CHANNELS.includes(name)),
  timing: "immediate",
  // A host who restricts the menu's `/dock-slack` means `/dock slack` too.
  refusal: (caller, { channel = "" }, services) =>
    accessRefusal(services, caller, { name: DOCK_PREFIX + channel.split(":")[0]!.trim().toLowerCase() }),
  async run(run, { channel: written }, services) {
    const { channels, directory, clock } = services;
    const { account } = run.caller;
    const { origin } = run.job.envelope;
    if (!written) return withChannels(words("dockChoices"), run.caller, services);
    // A person with two accounts on one channel can name one: /dock telegram:123.
    const wanted = written.includes(":") ? splitAccount(written) : { channel: written, peerId: undefined };
    const channel = wanted.channel.toLowerCase();
    const named = { channel: channelName(channel) };
    // After a restart, this command may be resumed while the other bot is still logging in.
    for (const { state, firstLogin } of channels.on(channel)) if (state === "connecting") await firstLogin;
    const bots = channels.on(channel).filter(({ state }) => state === "ready");
    if (bots.length === 0) return withChannels(words("dockNotConnected", named), run.caller, services);

    const person = directory.people.of(account);
    if (!person && channel === origin.channel) return words("dockAlreadyHere");
    const peerIds = person ? idsOn(channel, person, account, wanted.peerId) : [];
    if (!person || peerIds.length === 0)
      return words(LOCAL_CHANNELS.includes(channel) ? "dockOwnersAlone" : "dockNotLinked", named);
    const targets = bots
      .toSorted((a, b) => Number(b === channels.get(origin)) - Number(a === channels.get(origin)))
      .flatMap((bot) =>
        peerIds.filter((peerId) => directory.admitsDirect(bot.policy, peerId)).map((peerId) => ({ bot, peerId })),
      );

    let refusal = words("dockNotAdmitted", named);
    for (const { bot, peerId } of targets) {
      const to = { channel, accountId: bot.accountId, chatType: "direct", peerId } as const;
      try {
        if (foldAccount(`${channel}:${peerId}`) !== foldAccount(account))
          await greet(clock, bot, to, origin.channel, run.language);
      } catch (error) {
        refusal = words("dockUnreachable", { ...named, cause: messageOf(error) });
        continue;
      }
      run.draft.changes.records.push(directory.docks.set(person.id, to));
      mirrorRoute(run, to);
      return words("docked", named);
    }
    return refusal;
  },
};

export const undock: Command<"directory" | "channels"> = {
  name: "undock",
  description: words("aboutUndock"),
  group: "Accounts",
  isUseful: hasSeveralChannels,
  place: "direct",
  timing: "immediate",
  run(run, _args, { directory }) {
    if (!directory.dockOf(run.caller.account)) return words("notDocked");
    run.draft.changes.records.push(directory.docks.set(directory.people.of(run.caller.account)!.id, null));
    mirrorRoute(run, run.job.envelope.origin);
    return words("undocked");
  },
};

function withChannels(heading: Phrase, { isOwner }: Caller, { channels }: Needs<"channels">): Offer {
  const choices = channels
    .names()
    .filter((name) => isOwner || !LOCAL_CHANNELS.includes(name))
    .map((name) => ({ label: channelName(name), command: "dock", args: name }));
  return { text: lines(heading, listChoices(choices)), choices };
}

/** The person's ids on a channel, the one they are typing from first. */
function idsOn(channel: string, person: Person, typedFrom: string, only: string | undefined): string[] {
  if (LOCAL_CHANNELS.includes(channel)) return person.isOwner ? [OWNER] : [];
  const isWanted = (account: string): boolean =>
    only === undefined
      ? splitAccount(account).channel === channel
      : foldAccount(account) === foldAccount(`${channel}:${only}`);
  return [...new Set([typedFrom, ...person.accounts])].filter(isWanted).map((account) => splitAccount(account).peerId);
}

/** Not through the outbox: the dock depends on whether this very send works. */
async function greet(
  clock: Clock,
  { adapter }: Connection,
  to: Address,
  from: string,
  language: Language,
): Promise<void> {
  const text = await language.say(words("dockGreeting", { channel: channelName(from) }));
  const silence = await language.say(words("dockNoAnswer", { seconds: GREETING_SECONDS }));
  const sending = showChunk(adapter, to, layOut(text, adapter.format, true)[0]!, newId());
  await within(clock, GREETING_SECONDS * SECOND, sending, () => {
    throw new Error(silence);
  });
}
