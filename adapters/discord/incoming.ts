import {
  type APIMessage,
  ApplicationIntegrationType,
  type BaseInteraction,
  type ButtonInteraction,
  ChannelType,
  type ChatInputCommandInteraction,
  InteractionContextType,
  type Message,
  SnowflakeUtil,
} from "discord.js";
import type { Incoming } from "../../src/channel/index.ts";
import { payloadOf } from "./buttons.ts";
import { attachmentsOf, isWritten, mentionsBot, quotesOf, textOf } from "./content.ts";

export type DiscordEvent = Message | ChatInputCommandInteraction | ButtonInteraction;

/** Nothing for what no person wrote, nor for a room's message whose content Discord withholds. */
export function fromMessage(message: Message, payload: APIMessage): Incoming | undefined {
  const { id, author } = message;
  if (author.bot || message.webhookId || !isWritten(payload)) return undefined;
  const reader = { botId: message.client.user.id, guild: message.guild ?? undefined };
  const addressed = mentionsBot(payload, reader);
  const text = textOf(payload, reader);
  const attachments = attachmentsOf(payload);
  const quotes = quotesOf(payload, reader);
  if (message.inGuild() && !addressed && !text && !attachments && !payload.message_snapshots) return undefined;
  return {
    id,
    ...placeOf(message, author.id),
    text,
    senderName: message.member?.displayName ?? author.displayName,
    username: author.username,
    addressed,
    attachments,
    quotes,
    messageId: id,
    sentAt: SnowflakeUtil.timestampFrom(id),
  };
}

/** False in other people's DMs, and in a server where only the user has installed the app. */
export function isWhereTheBotIs({ guildId, context, channel, authorizingIntegrationOwners }: BaseInteraction): boolean {
  if (guildId) return Boolean(authorizingIntegrationOwners[ApplicationIntegrationType.GuildInstall]);
  return context !== InteractionContextType.PrivateChannel && channel?.type !== ChannelType.GroupDM;
}

export function fromCommand(interaction: ChatInputCommandInteraction): Incoming {
  const { commandName, options } = interaction;
  const text = [`/${commandName}`, ...options.data.map(({ value }) => value)].join(" ");
  return { ...fromInteraction(interaction), text, native: true };
}

export function fromPress(interaction: ButtonInteraction): Incoming {
  return { ...fromInteraction(interaction), text: "", button: payloadOf(interaction) };
}

function fromInteraction(interaction: ChatInputCommandInteraction | ButtonInteraction): Omit<Incoming, "text"> {
  const { id, user, locale } = interaction;
  return {
    id,
    ...placeOf(interaction, user.id),
    senderName: interaction.inCachedGuild() ? interaction.member.displayName : user.displayName,
    username: user.username,
    addressed: true,
    locale,
  };
}

/** Messages, commands and presses share it, so all reach the same session. */
function placeOf(
  event: DiscordEvent,
  peerId: string,
): Pick<Incoming, "origin" | "chatName" | "topicName" | "parentChatId"> {
  const { channel, channelId: chatId, guildId } = event;
  if (!guildId) return { origin: { chatType: "direct", peerId, chatId } };
  const origin = { chatType: "channel", peerId, chatId } as const;
  if (!channel || channel.isDMBased()) return { origin };
  if (!channel.isThread()) return { origin, chatName: channel.name };
  return {
    origin: { ...origin, threadId: chatId },
    chatName: channel.parent?.name,
    topicName: channel.name,
    parentChatId: channel.parentId ?? undefined,
  };
}
