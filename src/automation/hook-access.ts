// Who may call a webhook.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { HonoRequest } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export function refuse(status: ContentfulStatusCode, message: string): never {
  throw new HTTPException(status, { message });
}

/** Refused even beside a right header, since addresses end up in logs. */
export function refuseTokenInQuery(request: HonoRequest, token: string | undefined): void {
  for (const [key, value] of new URL(request.url).searchParams) {
    if (/token$/i.test(key) || (token && isSame(value, token)))
      refuse(400, 'A token never goes in the query. Send the header "Authorization: Bearer <hooks.token>".');
  }
}

export function checkToken(request: HonoRequest, token: string | undefined): void {
  if (!token) refuse(404, "This hook is off until hooks.token is set in the config.");
  const given = /^Bearer +(.+)$/i.exec(request.header("authorization") ?? "")?.[1];
  if (!given) refuse(401, 'The token is missing. Send the header "Authorization: Bearer <hooks.token>".');
  if (!isSame(given, token)) refuse(401, "The token is wrong.");
}

export function checkSignature(request: HonoRequest, body: Uint8Array, secret: string): void {
  const given = request.header("x-hub-signature-256");
  if (!given) refuse(401, 'The signature is missing. Send "X-Hub-Signature-256: sha256=<HMAC of the body, in hex>".');
  const right = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  if (!isSame(given.toLowerCase(), right)) refuse(401, "The signature does not match the body and this hook's secret.");
}

/** In constant time. Hashing first hides the length too. */
function isSame(given: string, right: string): boolean {
  return timingSafeEqual(sha256(given), sha256(right));
}

export function sha256(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
