import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { type ErrorCode, HawserError, messageOf } from "../base/errors.ts";
import type { Needs } from "../services.ts";
import type { Fault } from "./protocol.ts";

type Status = HTTPException["status"];

const STATUSES: Partial<Record<ErrorCode, Status>> = {
  "bad-config": 400,
  "bad-input": 400,
  "not-found": 404,
  closed: 503,
};

/** The request's JSON, checked. An empty body is an empty object. */
export async function bodyOf<Body>(c: Context, schema: z.ZodType<Body>): Promise<Body> {
  const text = await c.req.text();
  let value: unknown;
  try {
    value = JSON.parse(text || "{}");
  } catch (error) {
    throw new HawserError("bad-input", `The request is not JSON: ${messageOf(error)}`);
  }
  return checked(schema, value);
}

export function checked<Body>(schema: z.ZodType<Body>, value: unknown): Body {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new HawserError("bad-input", `The request is not valid: ${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

export function limitedTo(mebibytes: number): MiddlewareHandler {
  return bodyLimit({
    maxSize: mebibytes * 2 ** 20,
    onError: (context) => {
      // The rest of the body is never read, so the connection cannot carry another request.
      context.header("connection", "close");
      refuse(413, `The request is over ${mebibytes} MiB.`);
    },
  });
}

export function refuse(status: Status, message: string): never {
  throw new HTTPException(status, { message });
}

export function statusOf(error: unknown): Status {
  if (error instanceof HTTPException) return error.status;
  return (error instanceof HawserError && STATUSES[error.code]) || 500;
}

/** What the caller is told. An error that nobody foresaw is also logged. */
export function faultOf({ secrets, log }: Needs<"secrets" | "log">, error: unknown): Fault {
  const message = secrets.redact(messageOf(error));
  if (error instanceof HawserError) return { code: error.code, message };
  if (error instanceof HTTPException) return { code: error.status === 404 ? "not-found" : "bad-input", message };
  log.error(`A request to the local API failed: ${message}`);
  return { code: "store-failed", message };
}
