import { z } from "zod";
import { chatId, httpUrl, name, port, secret } from "./fields.ts";

const policy = {
  dmPolicy: z
    .enum(["pairing", "allowlist", "open", "disabled"])
    .optional()
    .describe("Who may send DMs, besides the owner and `allowFrom`. Default `pairing`."),
  allowFrom: z.array(chatId).optional().describe('User ids that are always in; `["*"]` admits every DM.'),
  groupPolicy: z
    .enum(["allowlist", "open", "disabled"])
    .optional()
    .describe("Who is answered in rooms. Default `allowlist`: admitted people anywhere, and everyone in `groups`."),
  groups: z
    .record(
      z.string(),
      z.strictObject({
        requireMention: z.boolean().optional().describe("`false` answers every message in the room. Default `true`."),
        allowFrom: z
          .array(chatId)
          .optional()
          .describe("Answer only these user ids in the room, and the owner. Default: everyone."),
      }),
    )
    .optional()
    .describe("Rooms, by chat id or `*`, in which everyone is answered."),
  streaming: z
    .strictObject({
      mode: z.enum(["partial", "off"]).optional().describe("`partial` (default) shows a slow reply as it is written."),
    })
    .optional(),
};

export const policyKeys = Object.keys(policy) as (keyof typeof policy)[];

export const channelOptionsSchema = z.strictObject({ ...policy, accountId: name.optional() });

const connection = {
  enabled: z.boolean().optional().describe("`false` leaves this bot out."),
  apiRoot: httpUrl.optional().describe("The platform's API address, for a proxy or a stand-in."),
  ...policy,
};

const listener = {
  port: port.describe("The port to listen on."),
  host: z.string().optional().describe("The address to listen on. Default `127.0.0.1`."),
};

const telegram = z.strictObject({
  botToken: secret.optional().describe("The token from @BotFather."),
  webhook: z
    .strictObject({
      url: httpUrl.describe("The public address that Telegram posts to."),
      secret: secret.describe("Telegram sends it with each update."),
      ...listener,
    })
    .optional()
    .describe("Receive by webhook instead of polling."),
  ...connection,
});

const discord = z.strictObject({
  token: secret.optional().describe("The bot's token."),
  messageContent: z
    .boolean()
    .optional()
    .describe("Ask for the privileged Message Content intent, to read room messages that do not mention the bot."),
  ...connection,
});

const slack = z.strictObject({
  botToken: secret.optional().describe("The `xoxb-` token."),
  appToken: secret.optional().describe("The `xapp-` token, for Socket Mode."),
  signingSecret: secret.optional().describe("Verifies events that arrive over HTTP."),
  http: z.strictObject(listener).optional().describe("Receive over signed HTTP instead of Socket Mode."),
  ...connection,
});

const accounts =
  "More bots on this platform, by a name of your choice. Each takes the keys above and inherits the policies.";

export const channelsSchema = z.strictObject({
  telegram: telegram.extend({ accounts: z.record(name, telegram).optional().describe(accounts) }).optional(),
  discord: discord.extend({ accounts: z.record(name, discord).optional().describe(accounts) }).optional(),
  slack: slack.extend({ accounts: z.record(name, slack).optional().describe(accounts) }).optional(),
});

/** What any adapter takes: who is admitted, whether to stream, and which of several bots this is. */
export type ChannelOptions = z.input<typeof channelOptionsSchema>;
export type ChannelPolicy = Omit<z.output<typeof channelOptionsSchema>, "accountId">;
export type TelegramConfig = z.input<typeof telegram> & ChannelOptions;
export type DiscordConfig = z.input<typeof discord> & ChannelOptions;
export type SlackConfig = z.input<typeof slack> & ChannelOptions;
