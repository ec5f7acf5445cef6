export type ChatType = "direct" | "group" | "channel";

/** Who wrote, and where. Ids are strings: some platforms' are too large for a number. */
export interface Origin {
  channel: string;
  /** Which of the operator's bots on this channel; "default" when there is one. */
  accountId: string;
  chatType: ChatType;
  /** The sender. */
  peerId: string;
  chatId: string;
  /** Equal to `chatId` where a thread is a channel of its own, as on Discord. */
  threadId?: string;
  topicId?: string;
  /**
   * Set by the gateway. `sender`: each member of the room has a session of their own.
   * `private`: the session of what passes between the bot and one member, unseen by the room.
   */
  scope?: "sender" | "private";
}

/** Where a message goes. A DM to someone who has not written has no `chatId`: the adapter opens it from `peerId`. */
export interface Address {
  channel: string;
  accountId: string;
  chatType: ChatType;
  peerId?: string;
  chatId?: string;
  threadId?: string;
  topicId?: string;
  /** The `replyHandle` of the message being answered. */
  replyHandle?: string;
  /** In a room: it concerns only `peerId`. Show it to them alone if the platform can, and otherwise to all. */
  isPrivate?: boolean;
  /** Beside `isPrivate`: never show it to all. Throw a `final` error instead, and the gateway sends it to their DM. */
  isConfidential?: boolean;
  /** In a room: the `messageId` of the question, for the answer to be attached to. It may have been deleted. */
  replyTo?: string;
}

/** Describes a file. The bytes stay on the platform until an agent reads them through `Adapter.download`. */
export interface Attachment {
  /** Whatever the adapter needs to fetch it. It is stored, so it must not hold the bot's token. */
  ref: string;
  name: string;
  mimeType: string;
  bytes?: number;
}

/** Words that the sender was looking at, but did not write in this message. The gateway labels, shortens and fences them. */
export interface Quote {
  /**
   * `reply`: what the message replies to. `forward`: what it forwards or shares. `embed`: a preview or a card in it.
   * `earlier`: a message before it in the room or thread. `recording`: the transcript of an attached sound file.
   */
  kind: "reply" | "forward" | "embed" | "earlier" | "recording";
  text: string;
  /** The name of whoever wrote it. */
  author?: string;
  /** This bot wrote it. */
  isOwn?: boolean;
  /** Its own `messageId`, so that it is not quoted twice. */
  messageId?: string;
  attachments?: Attachment[];
}

/** One incoming message. It is plain JSON, since it is stored and replayed. */
export interface Envelope {
  /** The same for every delivery of this message, and unique for this bot. */
  id: string;
  origin: Origin;
  /** Without the mention of this bot. A native command is given as it would be typed: `/new fast`. */
  text: string;
  senderName?: string;
  /** The sender's handle, without an `@`. The operator can search for it. */
  username?: string;
  /** Set for a bot, and for a stand-in that many people share. Neither is ever admitted as a person. */
  senderKind?: "bot" | "anonymous";
  /** The language of the sender's app, as a tag such as `pt-BR`. */
  locale?: string;
  chatName?: string;
  /** The name of the topic or thread, where it has one besides the room's. */
  topicName?: string;
  /** The room that a thread with a `chatId` of its own belongs to, for `groups`. */
  parentChatId?: string;
  /** In a room: the message mentions the bot or replies to it. */
  addressed?: boolean;
  /** Picked from the platform's command menu. It is always answered, if only by a refusal. */
  native?: boolean;
  /** From a room whose conversations are all threads, but in none of them. A command about one conversation is refused. */
  outsideThreads?: boolean;
  /** The payload of a button that the sender pressed. The gateway fills in `text`, and the message counts as addressed. */
  button?: string;
  /** In a room: the button was on a message that only the sender could see. The room sees and keeps nothing of the press. */
  private?: boolean;
  /** Edits are ignored, so that one never runs a command. */
  edited?: boolean;
  attachments?: Attachment[];
  quotes?: Quote[];
  /** When it was written, in milliseconds since 1970. Default: when it arrived. */
  sentAt?: number;
  /** The platform's id for it within its chat, for an answer to be attached to. */
  messageId?: string;
  /** Names or files in it have yet to be looked up, which `Adapter.complete` does if the message gets a turn. */
  incomplete?: boolean;
  /** Messages that share it become one turn. */
  albumId?: string;
  /** Handed back in the reply's address, for platforms that answer a command through a token or URL. */
  replyHandle?: string;
}

/** What an adapter hands to `receive`: the gateway fills in the channel and account. */
export interface Incoming extends Omit<Envelope, "origin"> {
  origin: Omit<Origin, "channel" | "accountId" | "scope">;
}
