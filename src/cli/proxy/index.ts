import type { Proxy } from "./install.ts";

const VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];

let installed: Promise<Proxy> | undefined;

/** From the first call on, this process connects through the proxy that its environment names. Undefined if it names none. */
export async function useProxy(): Promise<Proxy | undefined> {
  if (!VARIABLES.some((name) => process.env[name]?.trim())) return undefined;
  return (installed ??= import("./install.ts").then(({ installProxy }) => installProxy(process.env)));
}
