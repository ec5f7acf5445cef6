// The `fetch` that the AI SDK is given. It bounds what a server may send, and costs less CPU than the global one.
import { STATUS_CODES } from "node:http";
import { Readable } from "node:stream";
import { request } from "undici";
import { count } from "../../base/text.ts";
import { joinTextEvents } from "./join-events.ts";

const MEGABYTE = 1024 * 1024;
/** A stream wraps each token in some 250 bytes, and a model may write 128,000 tokens. */
const MAX_STREAM_BYTES = 64 * MEGABYTE;
/** Tiny events cost the SDK far more time and memory than their bytes suggest. */
const MAX_EVENTS = 300_000;
const EVENT_MARK = Buffer.from("data:");
const MAX_JSON_BYTES = 8 * MEGABYTE;
const MAX_ERROR_BYTES = 64 * 1024;

/** Asking again would only read as much again. */
export class TooLargeError extends Error {
  override readonly name = "TooLargeError";
}

/** All that is read of an answer's headers. Providers send dozens, and each costs time in a `Response`. */
const KEPT_HEADERS = ["content-type", "retry-after", "retry-after-ms"];

interface Answer {
  statusCode: number;
  headers: Record<string, string | string[] | undefined>;
  body: Readable;
}

export async function boundedFetch(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { statusCode: status, headers, body } = await send(url as string, init);
  const kept = KEPT_HEADERS.filter((name) => headers[name]).map((name): [string, string] => [
    name,
    String(headers[name]),
  ]);
  const head = { status, statusText: STATUS_CODES[status], headers: kept };
  if (status >= 300) return new Response(await beginningOf(body), head);
  return new Response(bounded(body, !String(headers["content-type"]).includes("json")), head);
}

/** `request` goes through undici's global dispatcher, as `fetch` does, so a host's proxy applies. */
async function send(url: string, init: RequestInit): Promise<Answer> {
  const answer = await request(url, {
    method: init.method,
    headers: { ...(init.headers as Record<string, string>), "accept-encoding": "identity" },
    body: init.body as string,
    signal: init.signal,
    // The turn's own time-out applies, which may be longer than undici's five minutes.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  if (answer.statusCode < 300 || answer.statusCode >= 400) return answer;
  // Redirects are rare, and `fetch` knows their rules.
  await answer.body.dump();
  const { status, headers, body } = await fetch(url, init);
  return { statusCode: status, headers: Object.fromEntries(headers), body: Readable.from(body ?? []) };
}

async function beginningOf(body: Readable): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((bytes += chunk.length) >= MAX_ERROR_BYTES) break;
  }
  return Buffer.concat(chunks);
}

function bounded(body: Readable, isStream: boolean): ReadableStream<Uint8Array> {
  const limit = isStream ? MAX_STREAM_BYTES : MAX_JSON_BYTES;
  const chunks: AsyncIterator<Uint8Array> = body[Symbol.asyncIterator]();
  let bytes = 0;
  let events = 0;

  function refuse(fault: string): never {
    body.destroy();
    throw new TooLargeError(`its answer ${fault}`);
  }

  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) return controller.close();
      if ((bytes += value.length) > limit) refuse(`is larger than ${limit / MEGABYTE} MB`);
      if (!isStream) return controller.enqueue(value);
      const chunk = joinTextEvents(Buffer.from(value.buffer, value.byteOffset, value.length));
      if ((events += eventsIn(chunk)) > MAX_EVENTS) refuse(`has more than ${count(MAX_EVENTS)} events`);
      controller.enqueue(chunk);
    },
    cancel: () => void body.destroy(),
  });
}

function eventsIn(chunk: Buffer): number {
  let events = 0;
  for (let at = chunk.indexOf(EVENT_MARK); at >= 0; at = chunk.indexOf(EVENT_MARK, at + 1)) events++;
  return events;
}
