import type { Input, Method } from "../../operator/inputs.ts";
import type { Output } from "../../operator/operator.ts";
import type { Fault } from "../protocol.ts";
import { byId } from "./dom.ts";

// Storage, unlike a cookie, belongs to this port alone.
const TOKEN = "hawser.token";

/** The gateway answered, and said no. */
export class Refusal extends Error {
  readonly code: Fault["code"];

  constructor({ code, message }: Fault) {
    super(message);
    this.code = code;
  }
}

export function isLocked(): boolean {
  return !byId("locked").hidden;
}

/** Spends the code in the address, if there is one. A browser that is already in stays in. */
export async function enter(): Promise<void> {
  const code = location.hash.slice(1);
  if (!code) return;
  history.replaceState(null, "", "/");
  const response = await fetch("/enter", { method: "POST", body: JSON.stringify({ code }) });
  if (response.ok) localStorage.setItem(TOKEN, ((await response.json()) as { token: string }).token);
}

export async function call<Name extends Method>(method: Name, input: Input<Name>): Promise<Output<Name>> {
  return (await (await post(`/api/${method}`, input)).json()) as Output<Name>;
}

export async function post(path: string, body: object): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN)}`, "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The gateway is not answering.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    byId("locked").hidden = false;
    byId("app").hidden = byId("views").hidden = byId("notice").hidden = true;
  }
  throw new Refusal(((await response.json()) as { error: Fault }).error);
}

/** Reads a stream of one JSON value a line, until it ends. */
export async function readLines<Line>(response: Response, onLine: (line: Line) => void): Promise<void> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (pending + read.value).split("\n");
    pending = lines.pop()!;
    for (const line of lines) onLine(JSON.parse(line) as Line);
  }
}
