import {
  ApplicationIntegrationType,
  type BaseInteraction,
  ChannelType,
  type ChatInputCommandInteraction,
  InteractionContextType,
  type Message,
} from "discord.js";
import type { Incoming } from "../../src/channel/index.ts";

export type DiscordEvent = Message | ChatInputCommandInteraction;

/** Nothing for what no person wrote, nor for a room's message whose content Discord withholds. */
export function fromMessage(message: Message): Incoming | undefined {
  const { author, mentions } = message;
  if (author.bot || message.webhookId || message.system) return undefined;
  const botId = message.client.user.id;
  // Not `mentions.has`, which is also true for @everyone and for the bot's roles.
  const addressed = mentions.users.has(botId) || mentions.repliedUser?.id === botId;
  const text = textOf(message);
  const attachments = [message, ...message.messageSnapshots.values()]
    .flatMap((part) => [...part.attachments.values()])
    .map(({ url, name, contentType, size }) => ({
      ref: url,
      name,
      mimeType: contentType?.split(";")[0] ?? "application/octet-stream",
      bytes: size,
    }));
  if (message.inGuild() && !addressed && !text && attachments.length === 0) return undefined;
  return {
    id: message.id,
    ...placeOf(message, author.id),
    text,
    senderName: message.member?.displayName ?? author.displayName,
    addressed,
    ...(attachments.length > 0 && { attachments }),
  };
}

/** False in other people's DMs, and in a server where only the user has installed the app. */
export function isWhereTheBotIs({ guildId, context, channel, authorizingIntegrationOwners }: BaseInteraction): boolean {
  if (guildId) return Boolean(authorizingIntegrationOwners[ApplicationIntegrationType.GuildInstall]);
  return context !== InteractionContextType.PrivateChannel && channel?.type !== ChannelType.GroupDM;
}

export function fromCommand(interaction: ChatInputCommandInteraction): Incoming {
  const { id, commandName, options, user } = interaction;
  return {
    id,
    ...placeOf(interaction, user.id),
    text: [`/${commandName}`, ...options.data.map(({ value }) => value)].join(" "),
    senderName: interaction.inCachedGuild() ? interaction.member.displayName : user.displayName,
    addressed: true,
    native: true,
  };
}

/** Typed and native commands share it, so both reach the same session. */
function placeOf(event: DiscordEvent, peerId: string): Pick<Incoming, "origin" | "chatName" | "parentChatId"> {
  const { channel, channelId: chatId, guildId } = event;
  if (!guildId) return { origin: { chatType: "direct", peerId, chatId } };
  const origin = { chatType: "channel", peerId, chatId } as const;
  if (!channel || channel.isDMBased()) return { origin };
  if (!channel.isThread()) return { origin, chatName: channel.name };
  return {
    origin: { ...origin, threadId: chatId },
    chatName: channel.name,
    parentChatId: channel.parentId ?? undefined,
  };
}

function textOf({ client, content, mentions, messageSnapshots, stickers }: Message): string {
  const written = content.replace(/<@!?(\d+)>( ?)/g, (mention, id: string, space: string) => {
    if (id === client.user.id) return "";
    const user = mentions.users.get(id);
    return user ? `@${user.displayName}${space}` : mention;
  });
  return [
    written,
    ...messageSnapshots.map((forwarded) => `[Forwarded] ${forwarded.content}`),
    ...stickers.map(({ name }) => `[Sticker: ${name}]`),
  ]
    .join("\n")
    .trim();
}
