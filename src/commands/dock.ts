import { type Clock, SECOND } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { excerpt } from "../base/text.ts";
import type { Address } from "../channel/envelope.ts";
import { foldAccount, LOCAL_CHANNELS, splitAccount } from "../config/account.ts";
import type { Connection } from "../delivery/channels.ts";
import { showChunk } from "../delivery/show.ts";
import { layOut } from "../markup/lay-out.ts";
import { OWNER, type Person } from "../identity/people.ts";
import { mirrorRoute } from "../turn/open-session.ts";
import { type Command, directOnly } from "./command.ts";

const GREETING_TIMEOUT = 10 * SECOND;

export const dock: Command<"channels" | "directory" | "clock"> = {
  name: "dock",
  description: "Move my replies to another app",
  usage: "<channel>",
  timing: "immediate",
  refusal: directOnly,
  async run(run, args, { channels, directory, clock }) {
    const { account } = run.caller;
    const { origin } = run.job.envelope;
    const connected = `Connected: ${channels.names().join(", ")}.`;
    if (!args) return `Use /dock <channel>. ${connected}`;
    // A person with two accounts on one channel can name one: /dock telegram:123.
    const wanted = args.includes(":") ? splitAccount(args) : { channel: args, peerId: undefined };
    const channel = wanted.channel.toLowerCase();
    const bots = channels.on(channel).filter(({ state }) => state === "ready");
    if (bots.length === 0) return `Not docked: ${excerpt(channel)} is not connected to this bot. ${connected}`;

    const person = directory.people.of(account);
    if (!person && channel === origin.channel) return "Replies already come here.";
    const peerIds = person ? idsOn(channel, person, account, wanted.peerId) : [];
    if (!person || peerIds.length === 0) {
      if (LOCAL_CHANNELS.includes(channel)) return `Not docked: the ${channel} chat is the owner's alone.`;
      return `Not docked: you have no linked account on ${channel}. Send /link here, and give its code to me on ${channel}.`;
    }
    const targets = bots
      .toSorted((a, b) => Number(b === channels.get(origin)) - Number(a === channels.get(origin)))
      .flatMap((bot) =>
        peerIds.filter((peerId) => directory.admitsDirect(bot.policy, peerId)).map((peerId) => ({ bot, peerId })),
      );

    let fault = `your ${channel} account is not admitted. Write to me there to get a pairing code, or ask the operator to add it to allowFrom.`;
    for (const { bot, peerId } of targets) {
      const to = { channel, accountId: bot.accountId, chatType: "direct", peerId } as const;
      try {
        if (foldAccount(`${channel}:${peerId}`) !== foldAccount(account)) await greet(clock, bot, to, origin.channel);
      } catch (error) {
        fault = `I could not write to you on ${channel} (${messageOf(error)}). Open a chat with me there, then try again.`;
        continue;
      }
      run.draft.changes.records.push(directory.docks.set(person.id, to));
      mirrorRoute(run, to);
      return `Docked: my replies now go to ${channel}, in the same session. /undock brings them back.`;
    }
    return `Not docked: ${fault}`;
  },
};

export const undock: Command<"directory"> = {
  name: "undock",
  description: "Send my replies to wherever you write",
  timing: "immediate",
  refusal: directOnly,
  run(run, _args, { directory }) {
    if (!directory.dockOf(run.caller.account)) return "You are not docked: replies already go to wherever you write.";
    run.draft.changes.records.push(directory.docks.set(directory.people.of(run.caller.account)!.id, null));
    mirrorRoute(run, run.job.envelope.origin);
    return "Undocked: replies go to wherever you write.";
  },
};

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
async function greet(clock: Clock, { adapter }: Connection, to: Address, fromChannel: string): Promise<void> {
  const text = `Your conversation from ${fromChannel} continues here. /undock sends replies back to wherever you write.`;
  await within(clock, GREETING_TIMEOUT, showChunk(adapter, to, layOut(text, adapter.format, true)[0]!, newId()), () => {
    throw new Error("no answer in 10 seconds");
  });
}
