import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Bot } from "./bot.ts";
import type { StandIn } from "./stand-in.ts";

// WhatsApp's batches reach 3 MB. Adapters read the whole body before they check its signature.
const LARGEST_BODY = 4 * 2 ** 20;

export function unavailable(why: string): Response {
  return new Response(why, { status: 503, headers: { "retry-after": "5" } });
}

/** Answers as the adapter does, but only once what the request brought is on disk. */
export function webhookOf(
  { sdk, platform, host, writes }: Bot,
  chat: StandIn,
): (request: Request) => Promise<Response> {
  const app = new Hono()
    .use(bodyLimit({ maxSize: LARGEST_BODY, onError: (c) => c.text("The body is over 4 MiB", 413) }))
    .all("*", async (c) => {
      const body = platform.lateFailures || platform.overlooked ? await sharedText(c.req.raw) : "";
      const { failures } = writes;
      const background: Promise<unknown>[] = [];
      const response = await sdk.handleWebhook(c.req.raw, {
        waitUntil: (task) => background.push(task.catch(() => {})),
      });
      // A task may add others, which this loop reaches too.
      for (const task of background) await task;
      if (!response.ok) return response;
      const overlooked = platform.overlooked?.(sdk, body);
      if (overlooked) await chat.processMessage(sdk, overlooked.threadId, overlooked);
      for (const failure of platform.lateFailures?.(body) ?? [])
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
