// The three platforms behind one face, each as a bot built from config and as a host's own.
import { discord } from "../../adapters/discord/index.ts";
import { telegram } from "../../adapters/telegram/index.ts";
import * as discordSupport from "../discord/support.ts";
import { OPEN, run } from "../docking/running.ts";
import * as slackSupport from "../slack/support.ts";
import * as telegramSupport from "../telegram/set-up.ts";

export const BUTTONS = [
  { label: "Yes", send: "yes" },
  { label: "<!here> @everyone *&", send: "yes" },
  { label: "Long", send: `${"很长 ".repeat(100)}end` },
  { label: "Site", url: "https://example.com/a?b=c&d" },
];
export const LABELS = BUTTONS.map(({ label }) => label);
export const labelsOf = ({ buttons }) => buttons?.map(({ label }) => label);
export const hasButtons = ({ buttons }) => buttons;

/** Offers the buttons for "ask", and repeats anything else. */
export const offer = ({ text }) => (text === "ask" ? { text: "Go **on**?", buttons: BUTTONS } : `got ${text}`);

/** The start of a PNG, as far as its size. */
export function png(width: number, height: number) {
  const data = Buffer.from("89504e470d0a1a0a0000000d494844520000000000000000", "hex");
  data.writeUInt32BE(width, 16);
  data.writeUInt32BE(height, 20);
  return { name: "chart", mimeType: "image/png", data };
}

export async function onTelegram(mode, settings = {}, { when = undefined as any, polling = {} } = {}) {
  const rig = await telegramSupport.startRig();
  const bot = telegramSupport.hostBot(rig);
  const adapter = mode === "built" ? telegram({ ...rig.config, ...OPEN }) : telegram(bot, { ...OPEN, when });
  const hawser = await run(adapter, { agent: offer, ...settings });
  const leftToHost: string[] = [];
  if (mode !== "built") {
    bot.on("callback_query:data", (ctx) => (leftToHost.push(ctx.callbackQuery.data), ctx.answerCallbackQuery("mine")));
    telegramSupport.startPolling(bot, polling);
  }
  await rig.ready;
  return {
    rig,
    hawser,
    leftToHost,
    ids: ["1", "2"],
    inThread: (user, text) => rig.group(-100, user, text, { mention: true, topicId: 5 }),
    press: async (user, message, label) => ({ acked: !(await rig.press(user, message, label).answered).text }),
    files: () => rig.documents,
  };
}

export async function onDiscord(mode, settings = {}, options = {}) {
  const { ANN, BOB, ROOM, THREAD, startRig, hostClient, online } = discordSupport;
  const rig = await startRig();
  const client = mode === "built" ? undefined : hostClient(rig);
  await client?.login(rig.config.token);
  const adapter = client ? discord(client, { ...OPEN, ...options }) : discord({ ...rig.config, ...OPEN });
  const hawser = await run(adapter, { agent: offer, ...settings });
  await online(rig);
  return {
    rig,
    hawser,
    client,
    ids: [ANN, BOB],
    inThread: (user, text) => rig.group(ROOM, user, text, { mention: true, threadId: THREAD }),
    press: rig.press,
    files: () => uploadsTo(rig),
  };
}

export async function onSlack(mode, settings = {}, options = {}) {
  const { ANN, BOB, ROOM, serve } = slackSupport;
  const { rig, hawser } = await serve(mode, { agent: offer, ...settings }, options);
  return {
    rig,
    hawser,
    ids: [ANN, BOB],
    inThread: (user, text) => rig.group(ROOM, user, text, { mention: true }),
    press: rig.press,
    files: () => uploadsTo(rig),
  };
}

function uploadsTo(rig) {
  return rig.sent.flatMap(({ to, thread, raw }) => (raw.files ?? []).map((file) => ({ ...file, to, thread })));
}

export const BOTS = [
  ["Telegram", "built", onTelegram],
  ["Telegram", "mounted", onTelegram],
  ["Discord", "built", onDiscord],
  ["Discord", "mounted", onDiscord],
  ["Slack", "socket", onSlack],
  ["Slack", "http", onSlack],
  ["Slack", "mounted", onSlack],
] as const;
