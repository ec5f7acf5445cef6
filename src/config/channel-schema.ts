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
    .describe(
      "What happens when a stranger sends a direct message. `pairing` (default) gives them a code for you to approve. `open` answers them. The other two do not.",
    ),
  allowFrom: usersOn(channel)
    .optional()
    .describe('The ids of people who may always use the bot. `["*"]` lets everyone send direct messages.'),
  groupPolicy: z
    .enum(["allowlist", "open", "disabled"])
    .optional()
    .describe(
      "Who is answered in rooms. `allowlist` (default) answers listed or paired people in any room, and everyone in the rooms in `groups`. `open` answers everyone, and `disabled` nobody.",
    ),
  groups: z
    .record(
      z.string().transform(idOn(channel, "room")),
      z.strictObject({
        enabled: z
          .boolean()
          .optional()
          .describe(
            "With `false`, nobody in the room is answered, not even the owner. `true` is the same as an empty entry.",
          ),
        requireMention: z
          .boolean()
          .optional()
          .describe("With `false`, the bot answers every message in the room, also without a mention. Default `true`."),
        allowFrom: usersOn(channel)
          .optional()
          .describe('In this room, answer only the people with these ids, and the owner. `["*"]` means everyone.'),
        historyLimit: z
          .int()
          .min(0)
          .max(200)
          .optional()
          .describe(
            "How many of the room's latest messages the model gets when the bot is mentioned, from 0 to 200. Default `20`.",
          ),
        systemPrompt: z.string().optional().describe("Text to add to the system prompt in this room."),
        scope: z
          .enum(["room", "sender"])
          .optional()
          .describe("With `room` (default), all members share one session. With `sender`, each has their own."),
      }),
    )
    .optional()
    .describe(
      "[Settings for rooms](access.md#rooms). Each key is a room's id, or `*` for all rooms. An entry that is empty, or has `requireMention`, lets in everyone in that room. `historyLimit`, `systemPrompt` and `scope` do not let anyone in.",
    ),
  streaming: z
    .strictObject({
      mode: z
        .enum(["partial", "off"])
        .optional()
        .describe(
          "`partial` (default) shows a slow answer while it is being written. `off` waits for the whole answer.",
        ),
    })
    .optional(),
});

export const policyKeys = Object.keys(policyOn("")) as (keyof ChannelPolicy)[];

export const optionsSchemaOn = (channel: string) =>
  z.strictObject({ ...policyOn(channel), accountId: name.optional() });

/** For a platform whose ids may have any form. */
export const channelOptionsSchema = optionsSchemaOn("");

const connectionTo = (channel: string) => ({
  enabled: z.boolean().optional().describe("With `false`, this bot is not started."),
  apiRoot: httpUrl.optional().describe("Another address for the platform's API, such as a proxy or a test server."),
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
      secret: secret.describe(
        "A password that you choose. Telegram sends it with each request, to prove who is calling.",
      ),
      ...listener,
    })
    .optional()
    .describe("Let Telegram send messages to your server. Without this, the bot asks Telegram for them."),
  ...connectionTo("telegram"),
});

const discord = z.strictObject({
  token: secret.optional().describe("The bot's token."),
  messageContent: z
    .boolean()
    .optional()
    .describe(
      "With `true`, the bot also reads room messages that do not mention it. First turn on the Message Content intent in Discord's developer portal.",
    ),
  ...connectionTo("discord"),
});

const slack = z.strictObject({
  botToken: secret.optional().describe("The bot's token, which begins with `xoxb-`."),
  appToken: secret.optional().describe("The app's token, which begins with `xapp-`. Socket Mode needs it."),
  signingSecret: secret
    .optional()
    .describe("The app's signing secret. With `http`, it proves that a request comes from Slack."),
  http: z
    .strictObject(listener)
    .optional()
    .describe("Let Slack send messages to your server, instead of using Socket Mode."),
  ...connectionTo("slack"),
});

const accounts =
  "More bots on this platform, each under a name that you choose. Each takes the platform's keys, and inherits the access settings that it does not set.";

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
