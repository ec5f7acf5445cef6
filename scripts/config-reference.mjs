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

\`hawser start\` reads \`~/.hawser/hawser.json5\`. To use another file, give \`--config\` or set \`HAWSER_CONFIG\`. In code,
pass the same keys as \`createGateway({ config })\`. A key is optional unless it says "Required". If a key is wrong,
unknown or written twice, Hawser does not start, and tells you which key it is and what it expects.

## Writing the file

The file is [JSON5](https://json5.org): JSON that may have comments, and keys without quotes. It may be up to 1 MiB.

| To give | Write |
|---|---|
| An environment variable | \`"\${NAME}"\`. For the text \`\${NAME}\` itself, write \`"$\${NAME}"\` |
| A number, \`true\` or \`false\` | With or without quotes, so \`port: "\${PORT}"\` works |
| A choice | \`"daily"\` or \`"Daily"\` |
| A list of one item | \`["telegram:123"]\`, or just \`"telegram:123"\` |
| A length of time | \`"45s"\`, \`"1h30m"\`, \`"1.5d"\` or \`"5 minutes"\` |
| A person or a room | The id that \`/whoami\` shows. \`"tg:42"\`, \`"user:42"\` and a pasted mention such as \`"<@42>"\` work too |
| A Discord id | Always in quotes, because it is too large for a JSON number |

Do not write a user name, a room's name or a link in place of an id. It could never match, so Hawser refuses it. It refuses
\`@name\` when it reads the config, and a name without \`@\` when that platform's bot connects.

In the tables, \`*\` is a name that you choose, and \`[]\` is an item of a list. \`npm run docs:config\` makes this page from
the schema.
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

/** What each section is for, and an example of it. */
const SECTIONS = {
  commands: [
    "To choose which [commands](commands.md) exist, and who may use them:",
    '{ enabled: ["new", "model", "help"], allow: { model: "owner" } }',
  ],
  session: [
    "To choose who shares a [session](sessions.md), and when it starts again:",
    '{ timezone: "Europe/Lisbon", reset: { mode: "idle", idleMinutes: 120 } }',
  ],
  channels: [
    "To connect a bot, and say [who may use it](access.md). The keys under `channels.*` work for every channel:",
    '{ telegram: { botToken: "${TELEGRAM_BOT_TOKEN}", allowFrom: ["222"], groups: { "-1005": {} } } }',
  ],
  models: [
    "To add a server that runs [models](models.md). This one gives you the model `local/qwen3`:",
    '{ providers: { local: { baseUrl: "http://127.0.0.1:8000/v1", models: [{ id: "qwen3" }] } } }',
  ],
  agents: [
    "To choose the model that answers, and its limits:",
    '{ defaults: { model: "anthropic/claude-sonnet-5", timeoutSeconds: 120 } }',
  ],
  mcp: [
    "To give the agent the tools of an [MCP server](mcp.md):",
    '{ servers: { shop: { url: "https://shop.example/mcp" } } }',
  ],
  cron: [
    "To run the agent [at fixed times](background.md#cron-a-daily-digest):",
    '{ jobs: [{ id: "digest", schedule: "0 9 * * 1-5", message: "Write my digest.", to: "telegram:123" }] }',
  ],
  hooks: [
    "To let another service start the agent with a [webhook](background.md#webhooks):",
    '{ token: "${HOOKS_TOKEN}", routes: { orders: { message: "Summarise this order." } } }',
  ],
  gateway: ["To choose the ports that Hawser listens on:", "{ port: 8080, apiPort: 18791 }"],
  store: ["To save data in a database instead of files:", '{ url: "postgres://hawser@db.example/hawser" }'],
};

function openingOf(key) {
  const [purpose, example] = SECTIONS[key];
  return `${purpose}\n\n\`\`\`json5\n${key}: ${example},\n\`\`\`\n\n`;
}

/** A key that every channel has is listed once, under `channels.*`. */
const withoutRepeats = (rows) =>
  rows.filter((row) => {
    const general = row.replace(/`channels\.\w+/, "`channels.*");
    return general === row || !rows.includes(general);
  });

const table = (title, rows, opening = "") =>
  `\n## ${title}\n\n${opening}| Key | Type | Meaning |\n|---|---|---|\n${withoutRepeats(rows).join("\n")}\n`;
const [sections, plain] = [true, false].map((wanted) =>
  Object.entries(schema.properties).filter(([, node]) => Boolean(node.properties) === wanted),
);
const page = [
  INTRO,
  table(
    "Top level",
    plain.flatMap(([key, node]) => rowsOf(node, key)),
  ),
  ...sections.map(([key, node]) => table(key, rowsOf(node, key), openingOf(key))),
].join("");

for (const [path, text] of Object.entries({
  "config.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
  "docs/config.md": page,
})) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${path} is out of date. Run: npm run docs:config`);
}
