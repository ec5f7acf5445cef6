import type { Tokens } from "marked";
import { renderPlain } from "./render.ts";
import { joined, type Run, styled, unstyled } from "./runs.ts";

// A wider grid wraps on a phone.
const WIDEST_GRID = 48;
const LONGEST_LABEL = 60;
const GAP = " │ ";
const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;

/** No platform has tables. A narrow one becomes a grid in fixed-width type, a wide one a record for each row. */
export function tableRuns(table: Tokens.Table, runsOf: (cell: Tokens.TableCell) => Run[]): Run[] {
  if (hasSurplusCells(table) || table.header.some(({ text }) => text.length > LONGEST_LABEL)) {
    return fixedWidth(table.raw.trimEnd());
  }
  const header = table.header.map(runsOf);
  const rows = table.rows.map((row) => row.map(runsOf));
  const cells = [header, ...rows].map((row) => row.map(renderPlain));
  const widths = header.map((_, i) => cells.reduce((widest, row) => Math.max(widest, widthOf(row[i] ?? "")), 1));
  const isWide = widths.reduce((sum, width) => sum + GAP.length + width) > WIDEST_GRID;
  if (isWide || cells.some((row) => row.some((cell) => cell.includes("\n")))) return records(header, rows);

  const lines = cells.map((row) => row.map((cell, i) => padded(cell, widths[i] ?? 0, table.align[i])).join(GAP));
  lines.splice(1, 0, widths.map((width) => "─".repeat(width)).join("─┼─"));
  return fixedWidth(lines.map((line) => line.trimEnd()).join("\n"));
}

function records(header: Run[][], rows: Run[][][]): Run[] {
  const labels = header.map((label) => styled({ style: "bold" }, label));
  const fields = rows.map((row) => row.map((cell, i) => (cell.length ? joined([labels[i] ?? [], cell], ": ") : [])));
  const unusedLabels = labels.filter((_, i) => !rows.some((row) => row[i]?.length));
  return joined(
    [...fields, unusedLabels].map((lines) => joined(lines, "\n")),
    "\n\n",
  );
}

/** The parser drops cells that have no heading, as when one holds an unescaped `|`. */
export function hasSurplusCells({ raw, header }: Tokens.Table): boolean {
  return raw.split("\n").some(
    (line) =>
      line
        .trim()
        .replace(/\\.|^\||\|$/g, "")
        .split("|").length > header.length,
  );
}

function fixedWidth(text: string): Run[] {
  return styled({ style: "codeBlock", language: "" }, [unstyled(text)]);
}

function padded(cell: string, width: number, align: Tokens.TableCell["align"] | undefined): string {
  const padding = " ".repeat(width - widthOf(cell));
  return align === "right" ? padding + cell : cell + padding;
}

function widthOf(cell: string): number {
  return cell.replace(DOUBLE_WIDTH, "xx").replace(/\p{Mn}/gu, "").length;
}
