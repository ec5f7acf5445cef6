import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { z } from "zod";
import type { TerminalChannel } from "../../adapters/local/terminal.ts";
import type { Runtime } from "../gateway/runtime.ts";
import { currentFaults } from "../operator/health.ts";
import type { SessionList } from "../operator/listing.ts";
import { Operator } from "../operator/operator.ts";
import { type ApiAddress, proofOf } from "./address.ts";
import { chatRoutes } from "./chat-routes.ts";
import { allow, sameOriginOnly, strictHeaders } from "./guards.ts";
import type { Tokens } from "./tokens.ts";
import { bodyOf, faultOf, limitedTo, refuse, statusOf } from "./requests.ts";
import { sessionListResponse } from "./session-list.ts";
import type { LazyMetrics } from "./lazy-metrics.ts";
import type { Usage } from "./usage.ts";
import { pageRoutes } from "./web/routes.ts";
import type { WebChat } from "./web/web-chat.ts";

export interface AppParts {
  runtime: Runtime;
  address: ApiAddress;
  tokens: Tokens;
  terminal: TerminalChannel;
  webChat: WebChat;
  usage: Usage;
  metrics: LazyMetrics;
  pageLink: () => string;
}

/** Every route, with who may use it. */
export function createApp(parts: AppParts): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const { runtime, address, tokens, terminal, webChat, usage, metrics, pageLink } = parts;
  const { services } = runtime;
  const operator = new Operator(services);
  const app = new Hono()
    .use(strictHeaders, sameOriginOnly)
    .use("/api/*", allow(tokens, "cli", "page"))
    .use("/page/*", allow(tokens, "cli", "page"))
    .use("/chat/terminal/*", allow(tokens, "cli"))
    .use("/links", allow(tokens, "cli"))
    .use("/metrics", allow(tokens, "cli", "scraper"))
    // It sets its own limits, since it takes uploads.
    .route("/page", pageRoutes(runtime, webChat, usage))
    // Room for the longest message, even if JSON escapes every character.
    .post("*", limitedTo(1))

    .post("/api/:method", async (c) => {
      const method = c.req.param("method");
      const answer = await operator.call(method, await bodyOf(c, z.unknown()));
      // These two commit without a lane, so nothing else tells the page.
      if (method === "cleanup" || method === "delete") webChat.changes.announce("everything");
      return method === "sessions" ? sessionListResponse(answer as SessionList) : Response.json(answer);
    })
    .route("/chat/terminal", chatRoutes(services, terminal))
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
