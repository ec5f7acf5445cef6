import { log, select } from "@clack/prompts";
import { z } from "zod";
import { systemClock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { Secrets } from "../../base/log.ts";
import type { Adapter } from "../../channel/adapter.ts";
import { notesInMemory } from "../../channel/notes.ts";
import { type ConfiguredBot, DEFAULT_ACCOUNT } from "../../config/bots.ts";
import { sayInEnglish } from "../../language/language.ts";
import { buildAdapter } from "../bots.ts";
import { oneLine } from "../output.ts";
import { answerTo, askSecret, askText } from "./prompts.ts";

type Platform = ConfiguredBot["channel"];

const PLATFORMS: Record<Platform, { label: string; guide: string; tokens: Record<string, string>; userId: RegExp }> = {
  telegram: {
    label: "Telegram",
    guide: "In Telegram, send /newbot to @BotFather. It answers with a token.",
    tokens: { botToken: "The bot's token" },
    userId: /^\d*$/,
  },
  discord: {
    label: "Discord",
    guide: "Create an application at discord.com/developers, copy the token from its Bot page, and add it to a server.",
    tokens: { token: "The bot's token" },
    userId: /^\d*$/,
  },
  slack: {
    label: "Slack",
    guide: "Paste the output of `hawser slack manifest` at api.slack.com/apps, and install the app.",
    tokens: { botToken: "The bot token (xoxb-…)", appToken: "An app-level token with connections:write (xapp-…)" },
    userId: /^([UW][A-Z\d]+)?$/i,
  },
};

/** Undefined for no bot. */
export async function askBot(apiRoot: string | undefined): Promise<ConfiguredBot | undefined> {
  const choices = Object.entries(PLATFORMS).map(([value, { label }]) => ({ value: value as Platform, label }));
  const channel = await answerTo(
    select<Platform | "none">({
      message: "Where will the bot live?",
      options: [
        ...choices,
        { value: "none", label: "Nowhere yet", hint: "the terminal and the web chat need no token" },
      ],
    }),
  );
  if (channel === "none") return undefined;
  log.info(PLATFORMS[channel].guide);
  for (;;) {
    const settings: Record<string, string | undefined> = {};
    for (const [key, question] of Object.entries(PLATFORMS[channel].tokens)) settings[key] = await askSecret(question);
    const bot = { channel, accountId: DEFAULT_ACCOUNT, settings: { ...settings, apiRoot } };
    if ((await checkTokens(bot)) || (await keepsUnchecked())) return bot;
  }
}

/** Logs in, but does not poll or open a socket, so that no waiting message is taken. */
async function checkTokens(bot: ConfiguredBot): Promise<boolean> {
  const { label } = PLATFORMS[bot.channel];
  const done = new AbortController();
  let adapter: Adapter | undefined;
  log.step(`Checking with ${label}…`);
  try {
    adapter = await buildAdapter(bot);
    await adapter.listen({
      receive: async () => "ignored",
      exclusively() {},
      report() {},
      async chatMoved() {},
      say: sayInEnglish,
      signal: done.signal,
      notes: notesInMemory(),
      clock: systemClock,
      log: { info() {}, warn() {}, error() {} },
    });
    log.success(`${label} accepts it${adapter.botName ? `: the bot is @${oneLine(adapter.botName)}` : ""}.`);
    return true;
  } catch (error) {
    const secrets = new Secrets();
    for (const secret of adapter?.secrets ?? []) secrets.add(secret);
    log.error(oneLine(secrets.redact(messageOf(error))));
    return false;
  } finally {
    done.abort();
    await adapter?.close?.();
  }
}

function keepsUnchecked(): Promise<boolean> {
  const options = [
    { value: false, label: "Enter it again" },
    { value: true, label: "Keep it, unchecked" },
  ];
  return answerTo(select({ message: "What now?", options }));
}

/** Undefined if it is left for pairing to find out. */
export async function askOwner(channel: Platform): Promise<string | undefined> {
  const { label, userId } = PLATFORMS[channel];
  const id = await askText(
    `Your own ${label} user id, to make you the owner. If you do not know it, leave this empty.`,
    z.string().regex(userId, "That is not a user id. A user name will not do."),
  );
  return id ? `${channel}:${id}` : undefined;
}
