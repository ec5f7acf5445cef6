import type { TurnAttachment } from "../agent/agent.ts";
import { messageOf } from "../base/errors.ts";
import { MAX_ATTACHMENT_BYTES } from "../base/limits.ts";
import type { Attachment } from "../channel/envelope.ts";
import type { Exchange } from "./exchange.ts";

const TOO_LARGE = `it is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`;

/** Nothing is fetched until an agent calls `read`. */
export function attachmentsOf(exchange: Exchange): TurnAttachment[] {
  return (exchange.envelope.attachments ?? []).map((attachment) => ({
    name: attachment.name,
    mimeType: attachment.mimeType,
    read: () =>
      download(exchange, attachment).catch((error: unknown) => {
        throw new Error(exchange.services.secrets.redact(messageOf(error)));
      }),
  }));
}

async function download({ services, origin, signal }: Exchange, attachment: Attachment): Promise<Uint8Array> {
  const adapter = services.channels.get(origin)?.adapter;
  if (!adapter?.download) throw new Error(`files cannot be fetched from ${origin.channel}`);
  if ((attachment.bytes ?? 0) > MAX_ATTACHMENT_BYTES) throw new Error(TOO_LARGE);
  const response = await adapter.download(attachment, signal);
  if (!response.ok || !response.body) throw new Error(`${origin.channel} answered with HTTP ${response.status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // The stated size may be missing or wrong.
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_ATTACHMENT_BYTES) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
