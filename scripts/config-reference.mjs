// Writes config.schema.json and docs/config.md from the config's schema. With --check, fails if either is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { configSchema } from "../dist/src/config/schema.js";

const schema = { title: "Hawser config", ...z.toJSONSchema(configSchema, { io: "input", target: "draft-7" }) };

const INTRO = `# Config reference

Use this page to look up a setting. \`hawser init\` writes a first config for you. A small one looks like this:

\`\`\`json5
{
  owner: ["telegram:123"],
  channels: { telegram: { botToken: "\${TELEGRAM_BOT_TOKEN}" } },
  agents: { defaults: { model: "anthropic/claude-sonnet-5" } },
}
\`\`\`

\`hawser start\` reads \`~/.hawser/hawser.json5\`, or the file named by \`--config\` or \`HAWSER_CONFIG\`. \`createGateway\` takes the
same keys as \`config\`. Every key is optional unless marked. A wrong or unknown key stops the start with its path and
what is expected there.

The file is JSON5, up to 1 MiB. In it, \`\${NAME}\` is replaced from the environment, and \`$\${NAME}\` stays as \`\${NAME}\`.
Numbers and booleans may be quoted, so \`port: "\${PORT}"\` works. A choice such as \`daily\` may have capitals, and one item
may stand for a list. Durations look like \`45s\`, \`1h30m\`, \`1.5d\` or \`5 minutes\`. For completion in an editor, point
\`$schema\` at the package's \`config.schema.json\`.

People and rooms are named by id, which \`/whoami\` shows. Quote Discord's ids, which are too large for a JSON number.
\`tg:42\`, \`user:42\` and a pasted mention such as \`<@42>\` are understood. A user name, a room's name or a link can never
match, so it is refused: \`@name\` when the config is read, and a bare name when a bot of that platform connects.

\`npm run docs:config\` makes this page from the schema.
`;

function typeOf(node) {
  if (node.anyOf) return [...new Set(node.anyOf.map(typeOf))].join(", ");
  if (node.enum) return node.enum.map((value) => `\`${value}\``).join(", ");
  if ("const" in node) return `\`${node.const}\``;
  return node.type === "array" ? `list of ${typeOf(node.items)}` : [node.type].flat().join(", ");
}

function childrenOf(node, path) {
  if (node.anyOf) return node.anyOf.flatMap((option) => childrenOf(option, path));
  if (node.items) return childrenOf(node.items, `${path}[]`);
  const others = node.additionalProperties;
  const named = Object.entries(node.properties ?? {});
  return [
    ...named.map(([key, child]) => [child, `${path}.${key}`, node.required?.includes(key)]),
    ...(typeof others === "object" ? childrenOf(others, `${path}.*`) : []),
  ];
}

/** Keys that repeat those beside them are described once, by their parent. */
const REPEATS = /\.(accounts|resetByType|resetByChannel)$/;

function rowsOf(node, path, isRequired) {
  const children = REPEATS.test(path) ? [] : childrenOf(node, path).flatMap((child) => rowsOf(...child));
  if (!node.description && children.length > 0) return children;
  const fallback = ["string", "number", "boolean"].includes(typeof node.default) ? `Default \`${node.default}\`.` : "";
  const about = [isRequired && "Required.", node.description, fallback].filter(Boolean).join(" ");
  return [`| \`${path}\` | ${typeOf(node)} | ${about} |`, ...children];
}

const table = (title, rows) => `\n## ${title}\n\n| Key | Type | |\n|---|---|---|\n${rows.join("\n")}\n`;
const [sections, plain] = [true, false].map((wanted) =>
  Object.entries(schema.properties).filter(([, node]) => Boolean(node.properties) === wanted),
);
const page = [
  INTRO,
  table(
    "Top level",
    plain.flatMap(([key, node]) => rowsOf(node, key)),
  ),
  ...sections.map(([key, node]) => table(key, rowsOf(node, key))),
].join("");

for (const [path, text] of Object.entries({
  "config.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
  "docs/config.md": page,
})) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${path} is out of date. Run: npm run docs:config`);
}
