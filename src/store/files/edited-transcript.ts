import type { DiskFile } from "./disk.ts";
import type { Draft } from "./drafts.ts";
import { parseObject } from "./json.ts";
import { bufferLines, fileLines } from "./lines.ts";
import { inSlices } from "./slices.ts";

const NEWLINE = 0x0a;

/**
 * The journal places text at byte offsets, which no longer fit a file that was edited after a crash. For such a file
 * this gives the whole text that it should have: the journal's lines as they were, and the file's other lines among them.
 */
export function textAfterHandEdit(file: DiskFile, draft: Draft): string | undefined {
  if (fitsOffsets(file, draft)) return undefined;
  const idOf = (line: Buffer): unknown => parseObject(line.toString())?.id;
  const journalled = [...bufferLines(Buffer.from(draft.unwritten.join("").trimStart()), "oldest-first")];
  const placeOf = new Map(journalled.map((line, place) => [idOf(line), place]));
  placeOf.delete(undefined);
  const lines: Buffer[] = [];
  let next = 0;
  for (const line of fileLines(file, file.size(), "oldest-first")) {
    const place = placeOf.get(idOf(line));
    if (place === undefined) lines.push(line);
    else while (next <= place) lines.push(journalled[next++]!);
  }
  return [...lines, ...journalled.slice(next)].map((line) => `${line.toString()}\n`).join("");
}

/** After its synced part, an untouched file has the start of the journal's text, or zeros where a write was torn. */
function fitsOffsets(file: DiskFile, { synced, size, unwritten }: Draft): boolean {
  if (file.size() < synced || file.size() > size) return false;
  if (unwritten.length === 0) return true;
  // The journal begins with a newline where another program had left the last one off.
  if (unwritten[0] !== "\n" && file.read(synced - 1, 1)[0] !== NEWLINE) return false;
  let position = synced;
  for (const slice of inSlices(unwritten)) {
    const expected = Buffer.from(slice.join(""));
    const found = file.read(position, expected.length);
    const isSame = found.equals(expected) || found.every((byte, index) => byte === 0 || byte === expected[index]);
    if (!isSame) return false;
    position += expected.length;
  }
  return true;
}
