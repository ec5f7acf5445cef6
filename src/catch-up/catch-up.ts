// Answers what was written while a bot was away. One time is stored for each bot, and nothing for each message: what
// is fetched although it had arrived is dropped as any duplicate is.
import { DAY, MINUTE, pause, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { FetchMissed } from "../channel/missed.ts";
import type { Connection } from "../delivery/channels.ts";
import { Table } from "../store/table.ts";
import { type CatchUpNeeds, Pass } from "./pass.ts";

const NOTE_EVERY = 5 * MINUTE;
// A socket can be dead for this long before its heartbeats show it.
const UNNOTICED_OUTAGE = 2 * MINUTE;
// The platform's clock is not ours.
const CLOCK_ERROR = 10 * SECOND;

/** Fetches what was missed, and then notes from time to time that the bot is still hearing all, until `signal` aborts. */
export async function catchUp(
  services: CatchUpNeeds,
  connection: Connection,
  fetchMissed: FetchMissed,
  signal: AbortSignal,
): Promise<void> {
  const { store, clock, log } = services;
  const heardUntil = new Table<number>(store, "heardUntil");
  const bot = `${connection.channel}:${connection.adapter.botId ?? connection.accountId}`;
  const warn = (error: unknown): void => log.warn(`Catching up on ${connection.channel}: ${messageOf(error)}`);
  const note = (at: number): Promise<unknown> =>
    store.commit({ records: [heardUntil.set(bot, Math.max(at, heardUntil.get(bot) ?? 0))] }).catch(warn);

  const startedAt = clock.now();
  const last = heardUntil.get(bot);
  // A bot that is new here has missed nothing, and must not answer what its predecessor did.
  if (last !== undefined) {
    const gap = { since: Math.max(last, startedAt - DAY), until: startedAt + CLOCK_ERROR };
    const pass = new Pass(services, connection, fetchMissed, gap, signal);
    const failed = (error: unknown): boolean => (warn(error), true);
    while (!signal.aborted && (await pass.run().then(() => false, failed))) await pause(clock, MINUTE, signal);
    // The stored time stays, so the next start does the rest.
    if (signal.aborted) return;
  }
  await note(last === undefined ? startedAt : startedAt - CLOCK_ERROR);

  let cancel = (): void => {};
  const keepNoting = (): void => {
    cancel = clock.after(
      NOTE_EVERY,
      () => {
        if (connection.state === "ready") void note(clock.now() - UNNOTICED_OUTAGE);
        keepNoting();
      },
      true,
    );
  };
  if (signal.aborted) return;
  keepNoting();
  signal.addEventListener("abort", () => cancel());
}
