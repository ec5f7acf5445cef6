// Single attempts to change what a chat shows.
import type { Adapter, Outgoing, OutgoingButton } from "../channel/adapter.ts";
import type { Address } from "../channel/envelope.ts";
import { SendError } from "../channel/send-error.ts";
import type { Chunk } from "../markup/render.ts";

export function isPassing(error: unknown): boolean {
  return !(error instanceof SendError) || error.kind === "passing";
}

/** Sends a chunk, or writes it over the message `replaces`. If its markup is refused it goes as plain text. */
export async function showChunk(
  adapter: Adapter,
  to: Address,
  chunk: Chunk & Pick<Outgoing, "preview">,
  nonce: string,
  replaces?: string,
  buttons?: OutgoingButton[],
): Promise<string | void> {
  const attempt = (message: Outgoing): Promise<string | void> =>
    replaces && adapter.edit ? adapter.edit(to, replaces, message) : adapter.send(to, message);
  const { text, markdown, preview } = chunk;
  const extras = (buttons ?? preview) && { buttons, preview };
  try {
    return await attempt({ text, plain: false, nonce, ...(markdown && { markdown }), ...extras });
  } catch (error) {
    if (!(error instanceof SendError && error.kind === "markup")) throw error;
    return attempt({ text: chunk.plain, plain: true, nonce, ...extras });
  }
}

/** Removes a preview, or blanks it where the platform will not. One that is already gone is no fault. */
export async function withdraw(adapter: Adapter, to: Address, messageId: string, nonce: string): Promise<void> {
  const blank = { text: "…", plain: true, nonce };
  for (const attempt of [
    adapter.remove && (() => adapter.remove!(to, messageId)),
    () => adapter.edit?.(to, messageId, blank),
  ]) {
    try {
      if (attempt) return await attempt();
    } catch (error) {
      if (isPassing(error)) throw error;
    }
  }
}
