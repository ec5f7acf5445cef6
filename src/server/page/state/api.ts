import type { Input, Method } from "../../../operator/inputs.ts";
import type { Output } from "../../../operator/operator.ts";
import type { Fault } from "../../protocol.ts";
import type { PageInput, PageMethod, PageOutput } from "../../web/page-api.ts";
import { Value } from "./value.ts";

// Storage, unlike a cookie, belongs to this port alone.
const TOKEN = "hawser.token";

/** A request that failed. Without a `code`, the gateway never answered it. */
export class RequestError extends Error {
  constructor(
    message: string,
    readonly code?: Fault["code"] | "locked",
  ) {
    super(message);
  }
}

/** The last request that cast doubt on the connection. */
export const doubt = new Value<RequestError | undefined>(undefined);

/** Spends a link's code. A browser that is already in stays in. */
export async function enter(code: string): Promise<void> {
  const response = await fetch("/enter", { method: "POST", body: JSON.stringify({ code }) }).catch(() => undefined);
  if (response?.ok) localStorage.setItem(TOKEN, ((await response.json()) as { token: string }).token);
}

export function hasEntered(): boolean {
  return localStorage.getItem(TOKEN) !== null;
}

export async function operate<Name extends Method>(method: Name, input: Input<Name>): Promise<Output<Name>> {
  return (await (await post(`/api/${method}`, input)).json()) as Output<Name>;
}

export type Ask = <Name extends PageMethod>(method: Name, input: PageInput<Name>) => Promise<PageOutput<Name>>;

/** `onCost` is told how many milliseconds each answer took the gateway. */
export function asking(onCost?: (ms: number) => void): Ask {
  return async (method, input) => {
    const response = await post(`/page/${method}`, input);
    onCost?.(Number(response.headers.get("server-timing")?.split("=")[1] ?? 0));
    return response.json();
  };
}

export async function post(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(path, {
    method: "POST",
    headers: { authorization: `Bearer ${localStorage.getItem(TOKEN)}` },
    body: body instanceof FormData ? body : JSON.stringify(body),
    signal,
  }).catch(() => undefined);
  if (response?.ok) return response;
  const fault = ((await response?.json().catch(() => undefined)) as { error?: Fault } | undefined)?.error;
  if (fault && response?.status !== 401) throw new RequestError(fault.message, fault.code);
  const error = fault
    ? new RequestError("This page needs a new link.", "locked")
    : new RequestError("The gateway is not answering.");
  if (!signal) doubt.set(error);
  throw error;
}
