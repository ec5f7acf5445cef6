import type { DiskFile } from "./disk.ts";
import type { Draft } from "./drafts.ts";
import { parseObject } from "./json.ts";
import { bufferLines, fileLines } from "./lines.ts";

const NEWLINE = 0x0a;

/**
 * The journal places text at byte offsets, which no longer fit a file that was edited after a crash. For such a file
 * this gives the whole text that it should have: its lines up to the first that the journal holds, then the journal's.
 */
export function textAfterHandEdit(file: DiskFile, draft: Draft): string | undefined {
  if (fitsOffsets(file, draft)) return undefined;
  const idOf = (line: Buffer): unknown => parseObject(line.toString())?.id;
  const added = draft.unwritten.join("");
  const addedIds = new Set(Array.from(bufferLines(Buffer.from(added), "oldest-first"), idOf));
  addedIds.delete(undefined);
  let kept = "";
  for (const line of fileLines(file, file.size(), "oldest-first")) {
    if (addedIds.has(idOf(line))) break;
    kept += `${line.toString()}\n`;
  }
  return kept + added.trimStart();
}

/** After its synced part, an untouched file has the start of the journal's text, or zeros where a write was torn. */
function fitsOffsets(file: DiskFile, { synced, unwritten: [first = ""] }: Draft): boolean {
  if (first === "") return file.size() === synced;
  // The journal begins with a newline where another program had left the last one off.
  if (file.size() < synced || (first !== "\n" && file.read(synced - 1, 1)[0] !== NEWLINE)) return false;
  const expected = Buffer.from(first);
  return file.read(synced, expected.length).every((byte, index) => byte === 0 || byte === expected[index]);
}
