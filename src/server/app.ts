import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { getMimeType } from "hono/utils/mime";
import { z } from "zod";
import type { LocalChannel } from "../../adapters/local/index.ts";
import type { Runtime } from "../gateway/runtime.ts";
import { currentFaults } from "../operator/health.ts";
import { Operator } from "../operator/operator.ts";
import { type ApiAddress, proofOf } from "./address.ts";
import { chatRoutes } from "./chat-routes.ts";
import { allow, sameOriginOnly, strictHeaders } from "./guards.ts";
import type { Tokens } from "./tokens.ts";
import { bodyOf, faultOf, statusOf } from "./requests.ts";
import type { LazyMetrics } from "./lazy-metrics.ts";

export interface AppParts {
  runtime: Runtime;
  address: ApiAddress;
  tokens: Tokens;
  channels: Record<"terminal" | "web", LocalChannel>;
  metrics: LazyMetrics;
  pageLink: () => string;
}

// Room for the longest message, even if JSON escapes every character.
const MAX_BODY_BYTES = 1024 * 1024;

/** Every route, with who may use it. */
export function createApp(parts: AppParts): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const { runtime, address, tokens, channels, metrics, pageLink } = parts;
  const { services } = runtime;
  const operator = new Operator(services);
  const app = new Hono()
    .use(strictHeaders, sameOriginOnly)
    .use("/api/*", allow(tokens, "cli", "page"))
    .use("/chat/web/*", allow(tokens, "cli", "page"))
    .use("/chat/terminal/*", allow(tokens, "cli"))
    .use("/links", allow(tokens, "cli"))
    .use("/metrics", allow(tokens, "cli", "scraper"))
    .post("*", bodyLimit({ maxSize: MAX_BODY_BYTES, onError: () => refuse(413, "The request is over 1 MiB.") }))

    .post("/api/:method", async (c) =>
      Response.json(await operator.call(c.req.param("method"), await bodyOf(c, z.unknown()))),
    )
    .route("/chat/web", chatRoutes(services, channels.web))
    .route("/chat/terminal", chatRoutes(services, channels.terminal))
    .post("/links", (c) => c.json({ link: pageLink() }))
    .get("/metrics", async (c) => {
      const { registry } = await metrics.load();
      return c.text(await registry.metrics(), 200, { "content-type": registry.contentType });
    })

    // Open to anyone on this machine, so these give no detail of the state.
    .get("/health", (c) => {
      const ok = !services.closing.aborted && currentFaults(services).length === 0;
      return c.json({ ok }, ok ? 200 : 503);
    })
    .get("/proof", (c) => c.body(null, 204, { proof: proofOf(address, c.req.header("challenge") ?? "") }))
    .post("/enter", async (c) => {
      const token = tokens.enter((await bodyOf(c, z.object({ code: z.string() }))).code);
      return token ? c.json({ token }) : refuse(401, "This link has been used, or has expired.");
    })
    .get("/", () => pageFile("index.html"))
    .get("/:file{[a-z-]+\\.(?:js|css|svg)}", (c) => pageFile(c.req.param("file")))

    .notFound(() => refuse(404, "There is no such route."))
    .onError((error, c) => c.json({ error: faultOf(services, error) }, statusOf(error)));
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}

async function pageFile(name: string): Promise<Response> {
  const { default: files } = await import("#page-files");
  const text = files[name] ?? refuse(404, `The page has no ${name}.`);
  return new Response(text, { headers: { "content-type": getMimeType(name)! } });
}

function refuse(status: HTTPException["status"], message: string): never {
  throw new HTTPException(status, { message });
}
