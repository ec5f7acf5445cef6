// What a button carries through the platform. It only ever stands for a text, so a forged one is a typed message.
import type { Address } from "../channel/envelope.ts";
import { foldId } from "../config/account.ts";
import type { Store } from "../store/port.ts";
import { fileIdOf } from "./reply.ts";

type Chat = Pick<Address, "channel" | "chatType" | "peerId" | "chatId">;

const INLINE = "hawser:";
const STORED = "hawser#";
// Telegram takes no more.
const MAX_PAYLOAD_BYTES = 64;
const SURVIVES_ANY_PLATFORM = /^[^\s\p{C}]+( [^\s\p{C}]+)*$/u;

/** Begins the name that a chat's long button texts are kept under. */
export const BUTTON_TEXTS_PREFIX = "buttons-";

/** Tells Hawser's buttons from the host's own. */
export function isButtonPayload(payload: unknown): payload is string {
  return typeof payload === "string" && (payload.startsWith(INLINE) || payload.startsWith(STORED));
}

/** A long text is stored for this chat alone, so its payload means nothing in any other. Undefined if it cannot be stored. */
export async function payloadFor(store: Store, chat: Chat, send: string): Promise<string | undefined> {
  const inline = INLINE + send;
  if (Buffer.byteLength(inline) <= MAX_PAYLOAD_BYTES && SURVIVES_ANY_PLATFORM.test(send)) return inline;
  if (!store.files) return undefined;
  const fileId = fileIdOf(send);
  await store.files.put(buttonTextsOf(chat), fileId, Buffer.from(send));
  return STORED + fileId;
}

/** Undefined if the payload was never made for this chat, or its text has been erased. */
export async function textOfPayload(store: Store, chat: Chat, payload: string): Promise<string | undefined> {
  if (payload.startsWith(INLINE)) return payload.slice(INLINE.length);
  const fileId = payload.startsWith(STORED) && payload.slice(STORED.length);
  const bytes = fileId && /^[0-9a-f]{32}$/.test(fileId) && (await store.files?.get(buttonTextsOf(chat), fileId));
  return bytes ? new TextDecoder().decode(bytes) : undefined;
}

export function buttonTextsOf({ channel, chatType, peerId = "", chatId = "" }: Chat): string {
  const place = chatType === "direct" ? `direct ${foldId(channel, peerId)}` : `room ${foldId(channel, chatId)}`;
  return BUTTON_TEXTS_PREFIX + fileIdOf(`${channel} ${place}`);
}
