import type { Row } from "../../sessions/row.ts";
import { parseObject } from "./json.ts";

const ROW_START = /(?<!\\)("agent:(?:[^"\\\p{Cc}]|\\.)*")\s*:\s*\{/gu;

/** The rows that are still whole in a damaged `sessions.json`, however it was laid out. */
export function salvageRows(text: string): Map<string, Row> {
  const rows = new Map<string, Row>();
  const starts = [...text.matchAll(ROW_START)];
  for (const [index, start] of starts.entries()) {
    // A row never reaches past the next one's key, so a broken one cannot swallow its neighbour.
    const span = text.slice(start.index, starts[index + 1]?.index);
    const [key, value] = Object.entries(parseObject(`{${span.slice(0, endOfObject(span))}}`) ?? {})[0] ?? [];
    const row = value as Partial<Row> | undefined;
    if (key && typeof row?.sessionId === "string" && typeof row.updatedAt === "number") rows.set(key, row as Row);
  }
  return rows;
}

/** Where the first object in `text` ends. 0 if it does not. */
function endOfObject(text: string): number {
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === "\\") index++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return index + 1;
  }
  return 0;
}
