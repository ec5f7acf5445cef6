import { filesOfScheduled } from "../actions/action.ts";
import { DAY } from "../base/clock.ts";
import { BUTTON_TEXTS_LIFE_MS, BUTTON_TEXTS_PREFIX } from "../replies/button-texts.ts";
import { filesOfUnsentReplies } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import { archiveName } from "../sessions/transcript.ts";
import { liveName } from "./port.ts";
import { Table } from "./table.ts";

/**
 * Removes the files that no transcript or unsent reply has named for a day. A first turn that a crash cut short leaves such files,
 * and no erasure of a session would ever reach them. The long texts of buttons, which nothing names, get months.
 */
export async function removeOrphanFiles({ store, clock }: Needs<"store" | "clock">): Promise<void> {
  const foundAt = new Table<number>(store, "orphan-files");
  const orphans = new Set(await store.files?.owners());
  if (orphans.size > 0) for (const name of await store.transcripts()) orphans.delete(liveName(name));
  if (orphans.size > 0)
    for (const name of [...filesOfScheduled(store), ...(await filesOfUnsentReplies(store))]) orphans.delete(name);
  const now = clock.now();
  const records = foundAt.removeWhere((_, name) => !orphans.has(name));
  for (const name of orphans) if (foundAt.get(name) === undefined) records.push(foundAt.set(name, now));
  const lifeOf = (name: string): number => (name.startsWith(BUTTON_TEXTS_PREFIX) ? BUTTON_TEXTS_LIFE_MS : DAY);
  const due = [...orphans].filter((name) => now - (foundAt.get(name) ?? now) >= lifeOf(name));
  // No such archive exists. Erasing it takes the files, but spares them and the transcript if that has just begun.
  const transcripts = due.map((name) => ({ name: archiveName(name, "deleted", 0), erase: true as const }));
  if (records.length + transcripts.length > 0) await store.commit({ records, transcripts });
}
