import { joined, type Run, unstyled } from "./runs.ts";

// A fence may stand in a quote or a list item.
const OPENER = /^([ \t>]{0,12}(?:[-*+] |\d{1,3}[.)] )?)(`{3,12}(?=[^`]*$)|~{3,12}(?!~))/;
const LONGEST_OPENER = 40;

/** Markdown source as it is, with its code blocks marked so that a cut closes and reopens them. */
export function sourceRuns(source: string): Run[] {
  const lines = source.split("\n");
  const parts: Run[][] = [];
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i] ?? "";
    const [head, prefix = "", fence] = OPENER.exec(line) ?? [];
    if (!head || !fence) {
      parts.push([unstyled(line)]);
      continue;
    }
    const closes = new RegExp(`^[ \\t>]*${fence}+\\s*$`);
    const first = i + 1;
    do i++;
    while (i < lines.length && !closes.test(lines[i] ?? ""));

    // Every chunk repeats the opener, so a long info line moves into the block.
    const opener = line.length <= LONGEST_OPENER ? line : head;
    const code = (opener === line ? "" : `${line.slice(head.length)}\n`) + lines.slice(first, i).join("\n");
    const closer = prefix.replace(/[^\t>]/g, " ") + fence;
    parts.push([
      code.trim()
        ? { text: code, marks: [{ style: "fence", opener, closer }] }
        : unstyled(lines.slice(first - 1, i + 1).join("\n")),
    ]);
  }
  return joined(parts, "\n");
}
