// What a button carries through the platform. It only ever stands for a text, so a forged one is a typed message.
import type { Address } from "../channel/envelope.ts";
import type { Needs } from "../services.ts";
import type { Store } from "../store/port.ts";
import { type Chat, keepButtonText, readButtonText } from "./button-texts.ts";

const INLINE = "hawser:";
const STORED = "hawser#";
// Telegram takes no more.
const MAX_PAYLOAD_BYTES = 64;
const SURVIVES_ANY_PLATFORM = /^[^\s\p{C}]+( [^\s\p{C}]+)*$/u;

/** Tells Hawser's buttons from the host's own. */
export function isButtonPayload(payload: unknown): payload is string {
  return typeof payload === "string" && (payload.startsWith(INLINE) || payload.startsWith(STORED));
}

/** Undefined if the text is long and cannot be stored. */
export async function payloadFor(
  services: Needs<"store" | "clock" | "directory">,
  to: Address,
  send: string,
): Promise<string | undefined> {
  const inline = INLINE + send;
  if (Buffer.byteLength(inline) <= MAX_PAYLOAD_BYTES && SURVIVES_ANY_PLATFORM.test(send)) return inline;
  return services.store.files && STORED + (await keepButtonText(services, to, send));
}

/** Undefined if the payload was never made for this chat, or its text has been erased. */
export async function textOfPayload(store: Store, chat: Chat, payload: string): Promise<string | undefined> {
  if (payload.startsWith(INLINE)) return payload.slice(INLINE.length);
  return payload.startsWith(STORED) ? readButtonText(store, chat, payload.slice(STORED.length)) : undefined;
}
