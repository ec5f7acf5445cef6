import type { Address, Format, Incoming, Notes, OutgoingButton, OutgoingFile } from "../../../src/channel/index.ts";
import type { Recent } from "../recent.ts";
import type { ChatSdkAdapter, SdkMessage } from "../sdk.ts";

/** What a platform can do. Chat SDK cannot be asked: an adapter has every method, and some of them only throw. */
export interface Abilities {
  format: Format;
  /** It edits and deletes messages, so slow replies are streamed. */
  edits?: boolean;
  maxButtons?: number;
  maxFileBytes?: number;
}

export type Room = Pick<Incoming["origin"], "chatType" | "chatId" | "threadId">;

/** Turns a room's Chat SDK thread id into Hawser's ids, and back. */
export interface Rooms {
  locate(sdkThreadId: string): Room | Promise<Room>;
  sdkIdOf(to: Address): string | Promise<string>;
}

/** What the bridge knows of one platform beyond Chat SDK's common interface. */
export interface Platform extends Abilities {
  /** A message's text does not depend on the Markdown tree that the adapter makes of it. */
  needsNoTree?: boolean;
  /** Changes the adapter before it is used. */
  prepare?(sdk: ChatSdkAdapter): void;
  rooms?(sdk: ChatSdkAdapter, notes: Notes): Rooms;
  /** For a platform whose one webhook serves several bots. */
  isForAnotherBot?(sdk: ChatSdkAdapter, threadId: string): boolean;
  /** What the platform's own payload says better than the adapter's summary of it. */
  read?(message: SdkMessage, around: { recent: Recent; threadId: string }): Reading;
  /** Picks out what the adapter would store for a feature that the bridge never uses. */
  isNeedlessState?(value: unknown): boolean;
  /** Whom a value is about, if the adapter would keep it for good for anyone who writes. */
  senderOfState?(key: string, value: unknown): string | undefined;
  /** A person's message in a genuine request, which the adapter did not report. */
  overlooked?(sdk: ChatSdkAdapter, body: string): SdkMessage | undefined;
  /** The sends that a genuine request says have failed after all, which the adapter ignores. */
  lateFailures?(body: string): string[];
  /** Whether one message can show these whole. If not, the gateway lists them as text. */
  takesButtons?(text: string, buttons: OutgoingButton[]): boolean;
  /** The type to send a file as. Nothing, if the platform does not take it. */
  mimeTypeFor?(file: OutgoingFile): string | undefined;
}

export type Reading = Partial<Pick<Incoming, "text" | "quotes" | "locale" | "chatName" | "attachments">>;
