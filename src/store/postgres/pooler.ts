import type { Client } from "pg";
import { SECOND, systemClock } from "../../base/clock.ts";
import { within } from "../../base/deadline.ts";

const ROUNDS = 4;
/** A pooler in session mode with no server connection to spare keeps a second client waiting. */
const SECOND_CLIENT_WAIT_MS = SECOND;

/**
 * Throws if `client` does not have a server session to itself. Its locks and settings would then pass to other
 * clients, so this only reads, and must come before anything is set or locked.
 */
export async function refuseSharedSession(client: Client, newClient: () => Client): Promise<void> {
  const own = await serverProcess(client);
  // The server greets a client with its process id. A pooler makes one up.
  if (own === (client as Client & { processID: number }).processID) return;

  const other = newClient().on("error", () => {});
  try {
    await other.connect();
    let isOtherWaiting = false;
    for (let round = 0; round < ROUNDS; round++) {
      const theirs: number | undefined = isOtherWaiting
        ? undefined
        : await within(systemClock, SECOND_CLIENT_WAIT_MS, serverProcess(other), () => undefined);
      isOtherWaiting = theirs === undefined;
      // Asking twice in a row catches a pooler that hands out its connections in rotation.
      if (theirs === own || (await serverProcess(client)) !== own || (await serverProcess(client)) !== own) {
        throw new Error(
          "it is behind a pooler in transaction or statement mode, which would hand Hawser's locks and settings to " +
            "other clients. Set pool_mode = session, or connect to the server directly",
        );
      }
    }
  } finally {
    await other.end();
  }
}

async function serverProcess(client: Client): Promise<number> {
  const { rows } = await client.query<{ pid: number }>("select pg_backend_pid() as pid");
  return rows[0]!.pid;
}
