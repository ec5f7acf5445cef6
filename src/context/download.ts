import { MINUTE } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { MAX_ATTACHMENT_BYTES } from "../base/limits.ts";
import type { Attachment } from "../channel/envelope.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import type { Run } from "../turn/run.ts";
import { words } from "./messages/index.ts";

export type DownloadNeeds = Needs<"channels" | "secrets" | "clock">;

/** A file cannot be read, for a reason that its sender is told. */
export class Unreadable extends Error {
  constructor(readonly reason: Phrase) {
    super("A file cannot be read.");
  }
}

export function reasonIn(error: unknown, { secrets }: Needs<"secrets">): Phrase {
  return error instanceof Unreadable ? error.reason : words("notFetched", { cause: secrets.redact(messageOf(error)) });
}

export function download(run: Run, services: DownloadNeeds, attachment: Attachment): Promise<Uint8Array> {
  return within(services.clock, 2 * MINUTE, run.cancellation.race(bytesOf(run, services, attachment)), () => {
    throw new Unreadable(words("tooSlow"));
  });
}

async function bytesOf(run: Run, { channels }: DownloadNeeds, attachment: Attachment): Promise<Uint8Array> {
  const { origin } = run.job.envelope;
  const adapter = channels.get(origin)?.adapter;
  const tooLarge = (): Error => new Unreadable(words("tooLarge", { size: MAX_ATTACHMENT_BYTES / 2 ** 20 }));
  if (!adapter?.download) throw new Unreadable(words("noDownloads"));
  if ((attachment.bytes ?? 0) > MAX_ATTACHMENT_BYTES) throw tooLarge();
  const response = await adapter.download(attachment, run.cancellation.signal);
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // The stated size may be missing or wrong.
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_ATTACHMENT_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
