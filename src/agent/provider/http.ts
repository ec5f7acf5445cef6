// The `fetch` that the AI SDK is given. It bounds what a server may send, and costs less CPU than the global one.
import { STATUS_CODES } from "node:http";
import { request } from "undici";

const MEGABYTE = 1024 * 1024;
/** A stream wraps each token in some 250 bytes, and a model may write 128,000 tokens. */
const MAX_STREAM_BYTES = 64 * MEGABYTE;
const MAX_JSON_BYTES = 8 * MEGABYTE;
const MAX_ERROR_BYTES = 64 * 1024;

/** Asking again would only read as much again. */
export class TooLargeError extends Error {
  override readonly name = "TooLargeError";
}

interface Answer {
  status: number;
  headers: Record<string, string>;
  body: AsyncIterable<Uint8Array>;
}

export async function boundedFetch(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { status, headers, body } = await send(url as string, init);
  const head = { status, statusText: STATUS_CODES[status], headers };
  if (status >= 300) return new Response(await beginningOf(body), head);
  const isStream = headers["content-type"]?.includes("json") !== true;
  return new Response(bounded(body, isStream ? MAX_STREAM_BYTES : MAX_JSON_BYTES), head);
}

/** `request` goes through undici's global dispatcher, as `fetch` does, so a host's proxy applies. */
async function send(url: string, init: RequestInit): Promise<Answer> {
  const { statusCode, headers, body } = await request(url, {
    method: init.method,
    headers: init.headers as Record<string, string>,
    body: init.body as string,
    signal: init.signal,
    // The turn's own time-out applies, which may be longer than undici's five minutes.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  if (statusCode < 300 || statusCode >= 400) return { status: statusCode, headers: headers as Answer["headers"], body };
  // Redirects are rare, and `fetch` knows their rules.
  await body.dump();
  const moved = await fetch(url, init);
  return { status: moved.status, headers: Object.fromEntries(moved.headers), body: moved.body ?? body };
}

async function beginningOf(body: AsyncIterable<Uint8Array>): Promise<Uint8Array<ArrayBuffer>> {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((bytes += chunk.length) >= MAX_ERROR_BYTES) break;
  }
  return Buffer.concat(chunks);
}

function bounded(body: AsyncIterable<Uint8Array>, limit: number): ReadableStream<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  let bytes = 0;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) return controller.close();
      if ((bytes += value.length) <= limit) return controller.enqueue(value);
      await chunks.return?.();
      throw new TooLargeError(`its answer is larger than ${limit / MEGABYTE} MB`);
    },
    cancel: () => void chunks.return?.(),
  });
}
