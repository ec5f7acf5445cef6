import type { Job } from "../inbox/job.ts";
import { type Exchange, lastExchange, takingBack } from "../sessions/branch.ts";
import { transcriptName } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";
import type { Session } from "./session.ts";

export function lastExchangeOf(session: Session, store: Store): Promise<Exchange | undefined> {
  return lastExchange(store.entries(transcriptName(session.row), "newest-first"));
}

export async function takeBack(session: Session, exchange: Exchange): Promise<void> {
  await session.branch(...takingBack(exchange));
  // A CLI backend's own copy of the conversation still has the exchange, so it starts again from the transcript.
  session.update({ cliSessionIds: null, cliSessionBindings: null, totalTokensFresh: false, unanswered: null });
}

/** A `/retry` takes its exchange back only once a new turn replaces it, so one that is refused or cancelled loses nothing. */
export async function takeBackRetried(session: Session, { retry }: Job, store: Store): Promise<void> {
  const exchange = retry && (await lastExchangeOf(session, store));
  if (exchange && exchange.entries[0]!.id === retry.entryId) await takeBack(session, exchange);
}
