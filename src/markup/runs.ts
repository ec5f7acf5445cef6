export type Mark =
  | { style: "bold" | "italic" | "strike" | "quote" | "code" }
  | { style: "link"; url: string }
  | { style: "codeBlock"; language: string }
  /** A code block in Markdown that stays Markdown. */
  | { style: "fence"; opener: string; closer: string };

/**
 * A stretch of visible text with its styles, outermost first. Neighbours that hold the same `Mark` object are
 * inside one tag. A list of runs can be cut anywhere and each part is still well formed.
 */
export interface Run {
  text: string;
  marks: readonly Mark[];
}

export function unstyled(text: string): Run {
  return { text, marks: [] };
}

/** Puts runs inside `mark`. Platforms do not nest a style in itself, so the outer one wins. */
export function styled(mark: Mark, runs: readonly Run[]): Run[] {
  return runs.map(({ text, marks }) => ({ text, marks: [mark, ...marks.filter(({ style }) => style !== mark.style)] }));
}

/** Joins the parts that are not empty. */
export function joined(parts: readonly Run[][], separator: string): Run[] {
  return parts.filter((part) => part.length > 0).flatMap((part, i) => (i ? [unstyled(separator), ...part] : part));
}

export function textOf(runs: readonly Run[]): string {
  return runs.map((run) => run.text).join("");
}
