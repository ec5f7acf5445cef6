import Table from "cli-table3";
import { oneLine } from "./output.ts";

const BORDERS = ["top", "top-mid", "top-left", "top-right", "bottom", "bottom-mid", "bottom-left", "bottom-right"]
  .concat("left", "left-mid", "mid", "mid-mid", "right", "right-mid")
  .map((part) => [part, ""]);

// The library's layout takes time that grows with the square of the rows.
const ROWS_PER_TABLE = 500;

type Cell = string | null | undefined;

/** Columns with no borders, so that a key can be copied or piped. With an empty `head` it is a list of facts. */
export function table(head: string[], rows: Cell[][]): string {
  const parts: string[] = [];
  for (let start = 0; start < rows.length; start += ROWS_PER_TABLE) {
    const part = new Table({
      head,
      chars: { ...Object.fromEntries(BORDERS), middle: "  " },
      style: { head: [], border: [], "padding-left": 0, "padding-right": 0, compact: true },
    });
    for (const row of rows.slice(start, start + ROWS_PER_TABLE))
      part.push(row.map((cell) => oneLine(`${cell ?? "-"}`)));
    parts.push(part.toString().replace(/ +$/gm, ""));
  }
  return parts.join("\n\n");
}
