import { loadJson5 } from "../../base/late-packages.cjs";
import type { Row } from "../../sessions/row.ts";
import type { Folder } from "./folder.ts";
import type { OnDamage } from "./frames.ts";
import { isObject, parseObject } from "./json.ts";
import { inSlices } from "./slices.ts";

/** Half of the longest string that V8 can hold. */
const LONGEST_TEXT_BYTES = 256 * 1024 * 1024;

/** Reads `sessions.json` into `rows`. It may be missing only from a store that has never been `used`. */
export async function readRows(
  folder: Folder,
  rows: Map<string, Row>,
  used: boolean,
  onDamage: OnDamage,
): Promise<void> {
  if (folder.disk.size(folder.rowsFile) === undefined) {
    if (used || (await folder.transcriptNames()).some((name) => name.includes(".jsonl"))) {
      onDamage(folder.rowsFile, "it is missing, though this folder has held sessions");
    }
    return;
  }
  for (const text of rowTexts(folder)) {
    const parsed = parseObject(text) ?? parseHandWritten(text);
    if (!parsed) {
      rows.clear();
      return onDamage(folder.rowsFile, text.trim() ? "it is not a JSON object" : "it is empty");
    }
    for (const key in parsed) {
      const row = parsed[key];
      if (isObject(row)) rows.set(key, row as unknown as Row);
      else onDamage(folder.rowsFile, `the row ${JSON.stringify(key)} is not an object`);
    }
  }
}

/**
 * The text of `sessions.json` as one or more JSON objects, since a large file does not fit one string. It is cut
 * before lines that begin a row, which Hawser and OpenClaw both indent by two spaces.
 */
export function* rowTexts(folder: Folder): Iterable<string> {
  const { rowsFile } = folder;
  if ((folder.disk.size(rowsFile) ?? 0) <= LONGEST_TEXT_BYTES) return yield folder.read(rowsFile)?.toString() ?? "";
  let text = "";
  for (const bytes of folder.lines(rowsFile)) {
    const line = bytes.toString();
    if (text.length > LONGEST_TEXT_BYTES / 8 && line.startsWith('  "agent:')) {
      yield `${text.trimEnd().slice(0, -",".length)}}`;
      text = "{";
    }
    text += `${line}\n`;
  }
  yield text;
}

/** Deleting the last row by hand leaves a comma before the closing brace. JSON5 allows that, and comments, but is slow. */
function parseHandWritten(text: string): Record<string, unknown> | undefined {
  return parseObject(text, loadJson5().parse);
}

/** One row a line: quick to write, and easy to search or salvage. */
export function writeRows(folder: Folder, rows: Iterable<[string, Row]>): Promise<void> {
  function* texts(): Iterable<string> {
    let separator = "";
    yield "{";
    for (const [key, row] of rows) {
      yield `${separator}\n  ${JSON.stringify(key)}: ${JSON.stringify(row)}`;
      separator = ",";
    }
    yield "\n}\n";
  }
  function* slices(): Iterable<string> {
    for (const slice of inSlices(texts())) yield slice.join("");
  }
  return folder.replaceFile(folder.rowsFile, slices());
}
