import { readdirSync, readFileSync } from "node:fs";
import { parseConfig } from "hawser";
import JSON5 from "json5";
import { expect, test } from "vitest";

const EXAMPLES = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .flatMap((page) =>
    [...readFileSync(`docs/${page}`, "utf8").matchAll(/```json5\n([^]*?)```/g)].map(([, text]) => ({ page, text })),
  );

test.each(EXAMPLES)("a config in $page is accepted", ({ text }) => {
  const filled = text.replaceAll(/\$\{\w+\}/g, "a-value-from-the-environment");
  // An example may show only some keys, without the braces around them.
  const config = JSON5.parse(filled.trimStart().startsWith("{") ? filled : `{${filled}}`);
  expect(() => parseConfig(config)).not.toThrow();
});
