// What keeps out other web pages and other users of this machine.
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { Tokens, Role } from "./tokens.ts";

// Any port, since an SSH tunnel may change it.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

/** Refuses another site's requests, and a name that was merely pointed at this machine. */
export const sameOriginOnly: MiddlewareHandler = async (c, next) => {
  const { host = "", origin } = c.req.header();
  if (!LOOPBACK_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`))
    throw new HTTPException(403, { message: "This API answers only its own page, at 127.0.0.1 or localhost." });
  await next();
  c.header("cache-control", "no-store");
};

export const strictHeaders: MiddlewareHandler = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    // A stored picture is fetched with the token, and shown from memory.
    imgSrc: ["'self'", "blob:"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
});

/** By bearer token. A cookie would also be sent to every other port on this machine. */
export function allow(tokens: Tokens, ...roles: Role[]): MiddlewareHandler {
  return (c, next) => {
    const role = tokens.roleOf(/^Bearer (.+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "");
    if (!role) throw new HTTPException(401, { message: "The bearer token is missing, or is from an earlier run." });
    if (!roles.includes(role)) throw new HTTPException(403, { message: "This token is not for that." });
    return next();
  };
}
