import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lexer, type Token, walkTokens } from "marked";
import { expect, test } from "vitest";

const MANUAL = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const read = (path: string) => readFileSync(path, "utf8");

function tokensOf<Type extends Token["type"]>(page: string, type: Type) {
  const found: Token[] = [];
  void walkTokens(lexer(read(page)), (token) => void found.push(token));
  return found.filter((token): token is Extract<Token, { type: Type }> => token.type === type);
}

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(["README.md", "CHANGELOG.md", ...MANUAL])("the links in %s lead somewhere", (page) => {
  const broken = [...tokensOf(page, "link"), ...tokensOf(page, "image")]
    .map(({ href }) => href)
    .filter((href) => {
      if (/^\w+:/.test(href)) return false;
      const [path, anchor] = href.split("#");
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  expect(MANUAL.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("docs/exports.md has every name that the package exports", () => {
  const entryPoints = Object.values<string>(JSON.parse(read("package.json")).exports)
    .filter((path) => path.endsWith(".js"))
    .map((path) => path.replace("./dist/", "").replace(/js$/, "ts"));
  // The root passes on all that an adapter may import.
  const source = [...entryPoints, "src/channel/index.ts"].map(read).join("\n");
  const names = [...source.matchAll(/^export (?:(?:type )?\{([^}]*)\}|(?:async )?\w+ (\w+))/gm)]
    .flatMap(([, list, name]) => (list ?? name!).split(","))
    .flatMap((entry) => /\w+(?=\s*$)/.exec(entry) ?? []);
  expect(names).toContain("createGateway");
  const page = read("docs/exports.md");
  expect(names.filter((name) => !new RegExp(`\`${name}\\b`).test(page))).toEqual([]);
});
