import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { type Logger, messageOf } from "../../src/channel/index.ts";
import type { Bot } from "./bot.ts";

// WhatsApp's batches reach 3 MB. Adapters read the whole body before they check its signature.
const LARGEST_BODY = 4 * 2 ** 20;

/**
 * The bot's writes to the store. Adapters do not wait for them, and do not always say which request one belongs to. So
 * a request waits for all that have begun, and fails if any failed meanwhile: a needless redelivery is only a duplicate.
 */
export class Writes {
  failures = 0;
  /** Resolves when every write that has begun so far has ended. */
  ended: Promise<unknown> = Promise.resolve();

  constructor(private readonly log: Logger) {}

  /** The promise that it returns never rejects, since adapters leave it unhandled. */
  watch(write: Promise<unknown>): Promise<void> {
    const watched = write.then(
      () => {},
      (error: unknown) => {
        this.failures++;
        this.log.error(`A message was not stored, so the platform is asked to send it again: ${messageOf(error)}`);
      },
    );
    this.ended = this.ended.then(() => watched);
    return watched;
  }
}

export function unavailable(why: string): Response {
  return new Response(why, { status: 503, headers: { "retry-after": "5" } });
}

/** Answers as the adapter does, but only once what the request brought is on disk. */
export function webhookOf({ sdk, platform, host }: Bot, writes: Writes): (request: Request) => Promise<Response> {
  const app = new Hono()
    .use(bodyLimit({ maxSize: LARGEST_BODY, onError: (c) => c.text("The body is over 4 MiB", 413) }))
    .all("*", async (c) => {
      const body = platform.lateFailures && (await sharedText(c.req.raw));
      const { failures } = writes;
      const background: Promise<unknown>[] = [];
      const response = await sdk.handleWebhook(c.req.raw, {
        waitUntil: (task) => background.push(task.catch(() => {})),
      });
      for (const task of background) await task;
      if (!response.ok) return response;
      for (const failure of platform.lateFailures?.(body ?? "") ?? [])
        host.log.error(`${sdk.name} took a message, but could not deliver it to ${failure}`);
      await writes.ended;
      return writes.failures === failures ? response : unavailable("Not stored");
    })
    .onError((error, c) => {
      host.log.error(`The ${sdk.name} adapter failed on a request: ${error.message}`);
      return c.text("Not handled", 500);
    });
  return async (request) => app.fetch(request);
}

/** Reads the body, and lets the adapter read it too. A clone of the request is far slower. */
async function sharedText(request: Request): Promise<string> {
  const text = await request.text();
  Object.defineProperty(request, "text", { value: async () => text });
  return text;
}
