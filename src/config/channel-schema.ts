/* oxlint-disable typescript/explicit-function-return-type -- The config's types are inferred from these schemas. */
import { z } from "zod";
import { chatId, httpUrl, name, port, readWith, secret } from "./fields.ts";
import { type IdKind, readChannel, readId } from "./platform-ids.ts";

const idOn = (channel: string, kind: IdKind) => readWith((id) => readId(channel, kind, id));
const usersOn = (channel: string) => z.array(chatId.transform(idOn(channel, "user")));

const policyOn = (channel: string) => ({
  dmPolicy: z
    .enum(["pairing", "allowlist", "open", "disabled"])
    .optional()
    .describe("Who may send DMs, besides the owner and `allowFrom`. Default `pairing`."),
  allowFrom: usersOn(channel).optional().describe('User ids that are always in; `["*"]` admits every DM.'),
  groupPolicy: z
    .enum(["allowlist", "open", "disabled"])
    .optional()
    .describe("Who is answered in rooms. Default `allowlist`: admitted people anywhere, and everyone in `groups`."),
  groups: z
    .record(
      z.string().transform(idOn(channel, "room")),
      z.strictObject({
        enabled: z
          .boolean()
          .optional()
          .describe("`false` answers nobody in the room, not even the owner. `true` lists it, as `{}` does."),
        requireMention: z.boolean().optional().describe("`false` answers every message in the room. Default `true`."),
        allowFrom: usersOn(channel)
          .optional()
          .describe('Answer only these user ids in the room, and the owner. `["*"]` is everyone.'),
        historyLimit: z
          .int()
          .min(0)
          .max(200)
          .optional()
          .describe("How many of the room's latest messages a mention brings along. Default 20; 0 is none."),
        systemPrompt: z.string().optional().describe("Added to the system prompt in this room."),
        scope: z
          .enum(["room", "sender"])
          .optional()
          .describe("`sender` gives each member a session of their own. Default `room`: all share one."),
      }),
    )
    .optional()
    .describe(
      "Rooms, by chat id or `*`. An entry that is empty or has `requireMention` admits everyone there. The keys after `allowFrom` admit nobody.",
    ),
  streaming: z
    .strictObject({
      mode: z.enum(["partial", "off"]).optional().describe("`partial` (default) shows a slow reply as it is written."),
    })
    .optional(),
});

export const policyKeys = Object.keys(policyOn("")) as (keyof ChannelPolicy)[];

export const optionsSchemaOn = (channel: string) =>
  z.strictObject({ ...policyOn(channel), accountId: name.optional() });

/** For a platform whose ids may have any form. */
export const channelOptionsSchema = optionsSchemaOn("");

const connectionTo = (channel: string) => ({
  enabled: z.boolean().optional().describe("`false` leaves this bot out."),
  apiRoot: httpUrl.optional().describe("The platform's API address, for a proxy or a stand-in."),
  ...policyOn(channel),
});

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
  ...connectionTo("telegram"),
});

const discord = z.strictObject({
  token: secret.optional().describe("The bot's token."),
  messageContent: z
    .boolean()
    .optional()
    .describe("Ask for the privileged Message Content intent, to read room messages that do not mention the bot."),
  ...connectionTo("discord"),
});

const slack = z.strictObject({
  botToken: secret.optional().describe("The `xoxb-` token."),
  appToken: secret.optional().describe("The `xapp-` token, for Socket Mode."),
  signingSecret: secret.optional().describe("Verifies events that arrive over HTTP."),
  http: z.strictObject(listener).optional().describe("Receive over signed HTTP instead of Socket Mode."),
  ...connectionTo("slack"),
});

const accounts =
  "More bots on this platform, by a name of your choice. Each takes the keys above and inherits the policies.";

const builtInChannels = z.object({
  telegram: telegram.extend({ accounts: z.record(name, telegram).optional().describe(accounts) }).optional(),
  discord: discord.extend({ accounts: z.record(name, discord).optional().describe(accounts) }).optional(),
  slack: slack.extend({ accounts: z.record(name, slack).optional().describe(accounts) }).optional(),
});

const anyPolicy = z.strictObject(policyOn(""));
const otherChannel = anyPolicy.extend({ accounts: z.record(name, anyPolicy).optional().describe(accounts) });

/** The channels whose adapters Hawser can build from the config. */
export const BUILT_IN_CHANNELS = builtInChannels.keyof().options;

type Channels<BuiltIn, Other> = BuiltIn & Record<string, Other | BuiltIn[keyof BuiltIn]>;

// The type that zod infers would hold the built-in channels to the keys of the others.
export const channelsSchema = builtInChannels.catchall(otherChannel).superRefine((channels, context) => {
  for (const typed of Object.keys(channels)) {
    const read = readChannel(typed);
    const message = typeof read === "string" ? `write this channel's name as "${read}"` : read.fault;
    if (read !== typed) context.addIssue({ code: "custom", path: [typed], message });
  }
}) as z.ZodType as z.ZodType<
  Channels<z.output<typeof builtInChannels>, z.output<typeof otherChannel>>,
  Channels<z.input<typeof builtInChannels>, z.input<typeof otherChannel>>
>;

/** What any adapter takes: who is admitted, whether to stream, and which of several bots this is. */
export type ChannelOptions = z.input<typeof channelOptionsSchema>;
export type ChannelPolicy = Omit<z.output<typeof channelOptionsSchema>, "accountId">;
export type TelegramConfig = z.input<typeof telegram> & ChannelOptions;
export type DiscordConfig = z.input<typeof discord> & ChannelOptions;
export type SlackConfig = z.input<typeof slack> & ChannelOptions;
