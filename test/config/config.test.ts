import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGateway, parseConfig } from "hawser";
import { describe, expect, test } from "vitest";
import { configuredBots } from "../../src/config/bots.ts";
import { durationMs } from "../../src/config/duration.ts";
import { loadConfig } from "../../src/config/load.ts";
import { tempDir } from "../support/temp.ts";

test.each([
  [{ sesion: {} }, 'sesion: unknown key. Did you mean "session"?'],
  [{ session: { reset: { athour: 4 } } }, 'session.reset.athour: unknown key. Did you mean "atHour"?'],
  [
    { channels: { telegram: { accounts: { work: { bottoken: "x" } } } } },
    'accounts.work.bottoken: unknown key. Did you mean "botToken"?',
  ],
  [
    { agents: { defaults: { model: { primary: "a/b", fallback: [] } } } },
    'model.fallback: unknown key. Did you mean "fallbacks"?',
  ],
  [
    { cron: { jobs: [{ id: "a", schedule: "* * * * *", message: "m", too: "x" }] } },
    'cron.jobs[0].too: unknown key. Did you mean "to"?',
  ],
  [{ session: { dmScope: "per-user" } }, /session.dmScope: expected one of "main"\|"per-peer"/],
  [{ session: { reset: { atHour: 24 } } }, /session.reset.atHour: .*23/],
  [{ session: { timezone: "Lisbon" } }, "session.timezone: expected a time zone"],
  [{ session: { maintenance: { pruneAfter: "a month" } } }, "pruneAfter: expected a duration"],
  [{ channels: { discord: { allowFrom: [Number("1378652694580866190")] } } }, /allowFrom\[0\]: .*put it in quotes/],
  [{ owner: ["123"] }, 'owner[0]: expected "channel:id"'],
  [{ owner: ["telegram:1", "telegram:2"] }, "not a list of admins"],
  [{ session: { identityLinks: { Owner: ["telegram:1"] } } }, "this name is the owner's"],
])("%j is refused with its path and the fix", (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});

test.each([
  [
    { agents: { defaults: { model: "opnai/gpt" } } },
    'agents.defaults.model: there is no provider "opnai". Did you mean "openai"?',
  ],
  [{ agents: { defaults: { model: "gpt" } } }, 'expected "provider/id" or an alias'],
  [{ models: { providers: { local: { models: [{ id: "m" }] } } } }, "models.providers.local.baseUrl"],
])("a model that cannot run stops the start: %j", (config, message) => {
  expect(() => createGateway({ config })).toThrow(message);
});

test.each([{ tools: {} }, { models: { providers: { p: { models: [{ id: "m", cost: 1 }] } } } }])(
  "a key that is close to none gets no guess: %j",
  (config) => expect(() => parseConfig(config)).toThrow("unknown key. Expected one of"),
);

test("a value whose meaning is plain is taken", () => {
  const maintenance = { mode: "ENFORCE", resetArchiveRetention: "false" };
  const session = { reset: { mode: "Daily", atHour: "5" }, maintenance };
  const discord = { dmPolicy: " Open", allowFrom: "1378652694580866190" };
  expect(parseConfig({ owner: "telegram:1", session, channels: { discord } })).toMatchObject({
    owner: ["telegram:1"],
    session: { reset: { mode: "daily", atHour: 5 }, maintenance: { mode: "enforce", resetArchiveRetention: false } },
    channels: { discord: { dmPolicy: "open", allowFrom: ["1378652694580866190"] } },
  });
});

test("a parsed config parses to itself", () => {
  const owner = ["Telegram: 1", "telegram:2"];
  const config = parseConfig({ owner, session: { identityLinks: { me: owner }, maintenance: { pruneAfter: 7 } } });
  expect(config.owner).toEqual(["telegram:1", "telegram:2"]);
  expect(parseConfig(config)).toEqual(config);
});

test("named accounts inherit policies but never tokens", () => {
  const telegram = { botToken: "a", dmPolicy: "open", accounts: { work: { allowFrom: [5] }, old: { enabled: false } } };
  expect(configuredBots(parseConfig({ channels: { telegram } })).map(({ settings }) => settings)).toEqual([
    { accountId: "default", botToken: "a", dmPolicy: "open" },
    { accountId: "work", dmPolicy: "open", allowFrom: ["5"] },
  ]);
});

test.each([
  ["45s", 45_000],
  ["1h30m", 5_400_000],
  ["1h 30m", 5_400_000],
  ["5 minutes", 300_000],
  ["1 hour 30min", 5_400_000],
  ["1 month", NaN],
  ["1.5d", 129_600_000],
  [7, 604_800_000],
  ["1h30", NaN],
  ["-1d", NaN],
  ["", NaN],
])("the duration %j is %d ms", (text, ms) => {
  expect(durationMs(text)).toBe(ms);
});

describe("a config file", () => {
  const load = (text: string | Buffer, env = {}) => {
    const path = join(tempDir(), "hawser.json5");
    writeFileSync(path, text);
    return loadConfig(path, env);
  };

  test("takes values from the environment, and names one that is missing", () => {
    const text = '{ hooks: { token: "${TOKEN}-$${KEPT}" } }';
    expect(load(text, { TOKEN: "t" }).hooks.token).toBe("t-${KEPT}");
    expect(() => load(text)).toThrow("hooks.token needs the environment variable TOKEN");
  });

  test("takes numbers, booleans and a room's id from the environment", () => {
    const text =
      '{ gateway: { port: "${PORT}" }, channels: { slack: { enabled: "${on}", groups: { "${ROOM}": {} } } } }';
    expect(load(text, { PORT: "8080", on: "False", ROOM: "C1" })).toMatchObject({
      gateway: { port: 8080 },
      channels: { slack: { enabled: false, groups: { C1: {} } } },
    });
    expect(() => load(text, { PORT: "80a", on: "true", ROOM: "C1" })).toThrow("gateway.port: expected number");
  });

  test("with a byte-order mark, CRLF, comments and other scripts reads like a clean one", () => {
    const config = load('\uFEFF// настройки\r\n{ session: { identityLinks: { 美咲: ["telegram:1",], } } }\r\n');
    expect(config.session.identityLinks).toEqual({ 美咲: ["telegram:1"] });
  });

  test("is refused if a key is written twice, since the first one's rules would be lost", () => {
    const pasted = `{ commands: { allow: { model: "owner" } }, /* from the docs */ "commands": { prefixes: ["/"] } }`;
    expect(() => load(pasted)).toThrow("commands: this key is written twice");
    expect(() => load("{ channels: { slack: { groups: { C1: {}, 'C1' : {} } } } }")).toThrow(
      "channels.slack.groups.C1:",
    );
    const jobs = `[{ id: "a", schedule: "", message: "id: \\"{ id: 'http://" }, { id: 'b', schedule: '', message: '}' }]`;
    expect(load(`{ // cron: {\n cron: { jobs: ${jobs} } }`).cron.jobs).toHaveLength(2);
  });

  test("is refused with the line of a syntax error, or for its size", () => {
    expect(() => load("{\n a: 1\n b: 2 }")).toThrow(/hawser.json5: .* at 3:2/);
    expect(() => load(`{}${" ".repeat(2 ** 20)}`)).toThrow("limit of 1 MiB");
  });
});
