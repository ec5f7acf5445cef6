import type { Row } from "../../sessions/row.ts";
import type { Folder } from "./folder.ts";
import type { OnDamage } from "./frames.ts";
import { isObject, parseObject } from "./json.ts";
import { inSlices } from "./slices.ts";

/** Reads `sessions.json` into `rows`. It may be missing only from a store that has never been `used`. */
export async function readRows(
  folder: Folder,
  rows: Map<string, Row>,
  used: boolean,
  onDamage: OnDamage,
): Promise<void> {
  const text = folder.read(folder.rowsFile)?.toString();
  if (text === undefined) {
    if (used || (await folder.transcriptNames()).some((name) => name.includes(".jsonl"))) {
      onDamage(folder.rowsFile, "it is missing, though this folder has held sessions");
    }
    return;
  }
  const parsed = parseObject(text);
  if (!parsed) return onDamage(folder.rowsFile, text.trim() ? "it is not a JSON object" : "it is empty");
  for (const key in parsed) {
    const row = parsed[key];
    if (isObject(row)) rows.set(key, row as unknown as Row);
    else onDamage(folder.rowsFile, `the row ${JSON.stringify(key)} is not an object`);
  }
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
