// OpenAI's /audio/transcriptions, which Groq, Mistral and most Whisper servers also have.
import { fileTypeFromBuffer } from "file-type";
import { backoffMs, type Clock, MINUTE, pause, SECOND } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { excerpt } from "../base/text.ts";

export interface Transcriber {
  baseUrl: string;
  apiKey: string | undefined;
  model: string;
}

const TRIES = 3;
const TIME_LIMIT = 3 * MINUTE;
/** Servers go by the file's name, and OpenAI refuses these names for formats that it reads. */
const USUAL_NAMES: Record<string, string> = { opus: "ogg", oga: "ogg", ogx: "ogg" };

export async function transcribe(
  to: Transcriber,
  data: Uint8Array,
  clock: Clock,
  signal: AbortSignal,
): Promise<string> {
  const type = await fileTypeFromBuffer(data);
  if (!type) throw new Error("its bytes are in no known sound format");
  const body = new FormData();
  body.set("model", to.model);
  const file = new Blob([data as Uint8Array<ArrayBuffer>], { type: type.mime.split(";")[0] });
  body.set("file", file, `recording.${USUAL_NAMES[type.ext] ?? type.ext}`);
  const ended = new AbortController();
  const request = post(to, body, clock, AbortSignal.any([signal, ended.signal]));
  return within(clock, TIME_LIMIT, request, () => {
    throw new Error("the server did not answer within three minutes");
  }).finally(() => ended.abort());
}

async function post(
  { baseUrl, apiKey }: Transcriber,
  body: FormData,
  clock: Clock,
  signal: AbortSignal,
): Promise<string> {
  const url = `${baseUrl.replace(/\/+$/, "")}/audio/transcriptions`;
  const headers = apiKey ? { authorization: `Bearer ${apiKey}` } : undefined;
  for (let tries = 1; ; tries++) {
    const response = await fetch(url, { method: "POST", headers, body, signal });
    if (response.ok) {
      const { text } = (await response.json()) as { text?: unknown };
      if (typeof text !== "string") throw new Error("the server's answer has no text");
      return text.trim();
    }
    const { status } = response;
    const answer = excerpt(await response.text(), 300);
    if (tries === TRIES || (status !== 429 && status < 500))
      throw new Error(`the server answered ${status}: ${answer}`);
    await pause(clock, Number(response.headers.get("retry-after")) * SECOND || backoffMs(tries), signal);
  }
}
