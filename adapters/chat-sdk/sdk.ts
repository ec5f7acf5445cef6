// The parts of Chat SDK that the bridge uses, typed by their shape so that Hawser needs none of its packages.

export interface SdkAuthor {
  userId: string;
  fullName: string;
  isBot: boolean | "unknown";
  isMe: boolean;
  isSystem?: boolean;
}

export interface SdkAttachment {
  type: "image" | "file" | "video" | "audio";
  name?: string;
  mimeType?: string;
  size?: number;
  url?: string;
  fetchMetadata?: Record<string, string>;
  fetchData?: () => Promise<Uint8Array | ArrayBuffer>;
}

export interface SdkMessage {
  id: string;
  threadId: string;
  text: string;
  author: SdkAuthor;
  metadata: { dateSent: Date; edited: boolean };
  attachments: SdkAttachment[];
  isMention?: boolean;
  replyTo?: SdkMessage;
  /** The platform's own payload. */
  raw: unknown;
  toJSON(): unknown;
}

export interface SdkAction {
  actionId: string;
  threadId: string;
  user: SdkAuthor;
  raw: unknown;
}

export interface SdkSlashCommand {
  command: string;
  text: string;
  channelId: string;
  user: SdkAuthor;
  raw: unknown;
}

export interface SdkWebhookOptions {
  waitUntil?: (task: Promise<unknown>) => void;
}

/** What `createWhatsAppAdapter`, `createTeamsAdapter` and their like return. */
export interface ChatSdkAdapter {
  readonly name: string;
  readonly userName: string;
  readonly botUserId?: string;
  initialize(chat: unknown): Promise<void>;
  disconnect?(): Promise<void>;
  handleWebhook(request: Request, options?: SdkWebhookOptions): Promise<Response>;

  parseMessage?(raw: unknown): SdkMessage;
  encodeThreadId(parts: unknown): string;
  decodeThreadId(threadId: string): unknown;
  channelIdFromThreadId(threadId: string): string;
  isDM?(threadId: string): boolean;
  openDM?(userId: string): Promise<string>;

  postMessage(threadId: string, message: unknown): Promise<{ id: string }>;
  postChannelMessage?(channelId: string, message: unknown): Promise<{ id: string }>;
  editMessage(threadId: string, messageId: string, message: unknown): Promise<unknown>;
  deleteMessage(threadId: string, messageId: string): Promise<void>;
  startTyping(threadId: string): Promise<void>;
  fetchMessages(threadId: string, options: { limit: number }): Promise<{ messages: SdkMessage[] }>;
  rehydrateAttachment?(attachment: SdkAttachment): SdkAttachment;
}
