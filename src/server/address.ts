// How a gateway and its clients find each other. Light to import: every CLI command starts here.
import { createHmac } from "node:crypto";
import { join } from "node:path";

export const LOOPBACK = "127.0.0.1";

/** What a running gateway leaves in `<state>/api/<n>.json`. */
export interface ApiAddress {
  port: number;
  pid: number;
  /** In lower case. Hawser 0.1 did not write it. */
  agentId?: string;
  /** New for each run. */
  secret: string;
}

export function apiFolder(stateDir: string): string {
  return join(stateDir, "api");
}

/** Shows that the server on this port knows the secret, without giving it away. */
export function proofOf({ secret, port }: ApiAddress, challenge: string): string {
  return createHmac("sha256", secret).update(`${port} ${challenge}`).digest("base64url");
}
