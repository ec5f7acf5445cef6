import type { StoreHost } from "../port.ts";
import type { Contents } from "./contents.ts";
import { FORMAT_VERSION, type StoredChange } from "./frames.ts";
import type { Journal } from "./journal.ts";

/** What a writer puts right before its first commit: edits made by hand, an older format, and removals cut short. */
export async function recover(contents: Contents, journal: Journal, { clock, log }: StoreHost): Promise<void> {
  const mends = contents.mends(clock.now());
  const changes: StoredChange[] = contents.transcripts
    .rewritesAfterHandEdits()
    .map((edit) => ({ transcripts: [edit] }));
  // One line in the present format, even an empty one, makes an older Hawser refuse the folder.
  if (mends.length > 0 || contents.format < FORMAT_VERSION)
    changes.push({ sessions: mends.map(({ change }) => change) });
  for (const change of changes) {
    await journal.append(JSON.stringify([change]));
    contents.apply(change);
  }
  for (const { warning } of mends) log.warn(warning);
  // If this fails, the first checkpoint tries again and reports it.
  await contents.dropFiles().catch(() => {});
}
