// Some sub-agents' ids do not say whose they are: those that version 0.1 ran, and those that a heartbeat started.
import { accountOf } from "../config/account.ts";
import { sameAccount } from "../identity/links.ts";
import { asJobs, INBOX_PREFIX } from "../inbox/job.ts";
import { spokenText, transcriptName } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";
import { subAgentsOf } from "./sub-agent-ids.ts";

const REPORT = /^(?:\[System\] )?Sub-agent (agent:[^:\s]+:subagent:[\da-f-]{36}) (?:finished|failed)/gm;

/** The keys of those that have reported to these sessions, or that are still at work for them. */
export async function unmarkedSubAgentsOf(store: Store, accounts: string[], keys: string[]): Promise<string[]> {
  const found = new Set(await stillAtWork(store, accounts, keys));
  for (const key of keys)
    for await (const text of textsIn(store, key))
      for (const [, reporter] of text.matchAll(REPORT)) found.add(reporter!);
  const marked = subAgentsOf(accounts);
  return [...found].filter((key) => !marked.has(key));
}

async function stillAtWork(store: Store, accounts: string[], keys: string[]): Promise<string[]> {
  const sessionIds = await Promise.all(keys.map(async (key) => (await store.row(key))?.sessionId));
  const found: string[] = [];
  for (const lane of await store.lanes()) {
    if (!lane.startsWith(INBOX_PREFIX) || !lane.includes(":subagent:")) continue;
    const parents = asJobs(await store.queue(lane)).flatMap(({ body }) => body.task?.parent ?? []);
    const isTheirs = parents.some(
      ({ origin, sessionId }) =>
        sessionIds.includes(sessionId) || accounts.some((account) => sameAccount(account, accountOf(origin))),
    );
    if (isTheirs) found.push(lane.slice(INBOX_PREFIX.length));
  }
  return found;
}

/** A report passes from the inbox to the row and then to the transcript, so they are read in that order. */
async function* textsIn(store: Store, key: string): AsyncIterable<string> {
  for (const { body } of asJobs(await store.queue(INBOX_PREFIX + key))) if (body.edit) yield body.envelope.text;
  const row = await store.row(key);
  yield* row?.systemEvents ?? [];
  const archived = (await store.archives(key)).map(({ transcript }) => transcript);
  for (const name of row ? [transcriptName(row), ...archived] : archived)
    for await (const entry of store.entries(name, "newest-first"))
      // What a person sent has a time, so nobody can type a report to have another's sub-agent erased.
      if (entry.message?.role === "user" && !entry.message.timestamp) yield spokenText(entry);
}
