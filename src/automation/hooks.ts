import { type Context, Hono, type HonoRequest } from "hono";
import { HTTPException } from "hono/http-exception";
import { HawserError, messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Needs } from "../services.ts";
import { checkSignature, checkToken, refuse, refuseTokenInQuery, sha256 } from "./hook-access.ts";
import { agentHook, type HookCall, type HookNeeds, routeHook, type Stored, wakeHook } from "./hook-work.ts";

const MAX_BODY_KIB = 256;

const HEADERS: Record<number, Record<string, string>> = {
  401: { "WWW-Authenticate": "Bearer" },
  405: { Allow: "POST" },
  429: { "Retry-After": "30" },
  503: { "Retry-After": "30" },
};

/** The webhook endpoints. Only a path's last part names the hook, so a host may mount them anywhere. */
export function hooksHandler(
  services: HookNeeds & Needs<"closing" | "log" | "secrets">,
): (request: Request) => Promise<Response> {
  const app = new Hono({ getPath: ({ url }) => `/${new URL(url).pathname.split("/").findLast(Boolean) ?? ""}` });
  const { token, routes } = services.config.hooks;

  const serve = (name: string, store: (call: HookCall) => Promise<Stored>, secret?: string): void => {
    app.post(`/${name}`, async (context) => {
      const { req: request } = context;
      refuseTokenInQuery(request, token);
      if (!secret) checkToken(request, token);
      const bytes = await readBody(request.raw);
      if (secret) checkSignature(request, bytes, secret);
      if (services.closing.aborted) refuse(503, "The gateway is shutting down. Send it again later.");
      const { outcome, sessionKey } = await store(callOf(request, new TextDecoder().decode(bytes)));
      if (outcome === "duplicate") return context.json({ ok: true, sessionKey, duplicate: true }, 200);
      if (outcome !== "committed") refuse(429, "Too much is waiting in that session. Send it again later.");
      return context.json({ ok: true, sessionKey }, 202);
    });
    app.all(`/${name}`, () => refuse(405, "A hook takes only POST."));
  };

  serve("agent", (call) => agentHook(services, call));
  serve("wake", (call) => wakeHook(services, call));
  for (const [name, route] of Object.entries(routes))
    serve(name, (call) => routeHook(services, name, route, call), route.secret);
  app.all("*", ({ req }) => refuse(404, `There is no hook "${excerpt(req.path.slice(1))}".`));
  app.onError((error, context) => answerError(services, error, context));
  return async (request) => app.fetch(request);
}

/** Hono's own limit copies the request, which fails for the stand-in `Request` that Node servers pass. */
async function readBody({ body }: Request): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling would close the connection before the refusal is sent.
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    if ((size += chunk.length) > MAX_BODY_KIB * 1024) refuse(413, `The body is larger than ${MAX_BODY_KIB} KiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function callOf(request: HonoRequest, body: string): HookCall {
  const key = request.header("idempotency-key") || request.header("x-github-delivery");
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch (error) {
    refuse(400, `The body is not JSON: ${messageOf(error)}`);
  }
  // Hashed, so that a key of any length takes the same room.
  return {
    body,
    json,
    event: request.header("x-github-event"),
    id: key ? sha256(key).toString("base64url") : undefined,
  };
}

function answerError({ log, secrets }: Needs<"log" | "secrets">, error: Error, context: Context): Response {
  const answer = (status: HTTPException["status"], message: string): Response =>
    context.json({ ok: false, error: secrets.redact(message) }, status, HEADERS[status]);
  if (error instanceof HTTPException) return answer(error.status, error.message);
  // What `parseWith` throws for wrong fields.
  if (error instanceof HawserError && error.code === "bad-config") return answer(400, error.message);
  log.error(`A request to the hook ${context.req.path} was not stored: ${error.message}`);
  return answer(503, "The request could not be stored. Send it again later.");
}
