import type { Server } from "node:net";
import { onTestFinished } from "vitest";
import { listen } from "./ports.mjs";

/** Runs a TCP or HTTP server on loopback until the test ends, and returns its port. */
export function listenForTest(server: Server & { closeAllConnections?(): void }): Promise<number> {
  onTestFinished(() => server.close().closeAllConnections?.());
  return listen(server);
}
