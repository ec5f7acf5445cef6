import type { Agent, IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { Api } from "grammy";
import { type ApiSignal, reasonOf } from "./requests.ts";

const API_ROOT = "https://api.telegram.org";

/** Takes the same way as the bot's other requests, which may be through a proxy. */
export async function download(api: Api, fileId: string, signal: AbortSignal): Promise<Response> {
  const { file_path: path } = await api.getFile(fileId, signal as ApiSignal).catch((error) => {
    throw new Error(reasonOf(error));
  });
  const { apiRoot = API_ROOT, environment, baseFetchConfig } = api.options ?? {};
  const url = `${apiRoot}/file/bot${api.token}/${environment === "test" ? "test/" : ""}${path}`;
  const agent = (baseFetchConfig as { agent?: Agent } | undefined)?.agent;
  if (typeof agent !== "object") return fetch(url, { signal });
  // Node's `fetch` takes no such agent.
  const { get } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { agent, signal }, resolve).on("error", reject);
  });
  return new Response(Readable.toWeb(answer) as ReadableStream, { status: answer.statusCode });
}
