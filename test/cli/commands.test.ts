import { chmodSync, cpSync, existsSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newDatabase, serverUrl } from "../postgres/support.ts";
import { DAY, homeWithBot, newHome } from "../support/cli.ts";

const keysOf = ({ sessions }) => sessions.map(({ key }) => key.replace("agent:main:", ""));

function seededHome(config = {}) {
  const home = newHome(config);
  home.seed({
    "telegram:direct:1": { model: "m", totalTokens: 50, contextTokens: 1000, origin: { label: "Ann" } },
    "telegram:group:-5": { updatedAt: Date.now() - 60 * DAY },
    "telegram:direct:2": { updatedAt: Date.now() - 40 * DAY },
    "cron:digest": { updatedAt: Date.now() - DAY },
  });
  return home;
}

test("each reading command gives the same answer stopped and running", async () => {
  const home = seededHome();
  const commands = [
    "status",
    "sessions",
    "sessions --active 60",
    "sessions --limit 2",
    "sessions --search ann",
    "sessions show telegram:direct:1",
    "sessions export agent:main:telegram:direct:1",
    "sessions cleanup",
    "sessions cleanup --dry-run",
    "pairing list",
    "security audit",
    "slack manifest",
  ];
  const withoutTheMoment = (key, value) => (key === "ageMs" || key === "running" ? undefined : value);
  const answers = async () => {
    const all = {};
    for (const command of commands)
      all[command] = JSON.parse(JSON.stringify(await home.json(...command.split(" ")), withoutTheMoment));
    return all;
  };
  const files = home.snapshot();
  const stopped = await answers();
  expect(home.snapshot()).toEqual(files);
  expect(keysOf(stopped["sessions"])).toEqual([
    "telegram:direct:1",
    "cron:digest",
    "telegram:direct:2",
    "telegram:group:-5",
  ]);
  expect(stopped["sessions --active 60"]).toMatchObject({ count: 1, totalCount: 1, activeMinutes: 60 });
  expect(stopped["sessions --limit 2"]).toMatchObject({ count: 2, totalCount: 4, hasMore: true });
  expect(stopped["sessions --search ann"].sessions).toMatchObject([{ kind: "direct", model: "m", totalTokens: 50 }]);
  expect(stopped["sessions export agent:main:telegram:direct:1"].markdown).toContain("about telegram:direct:1");
  expect(stopped["sessions cleanup"]).toMatchObject({ mode: "warn", pruned: 0, afterCount: 4, planned: { pruned: 1 } });
  expect(stopped["sessions cleanup --dry-run"]).toMatchObject({ dryRun: true, pruned: 1, afterCount: 3 });
  expect(stopped["slack manifest"].features.slash_commands[0].usage_hint).toContain("status");

  await home.start();
  expect((await home.json("status")).running).toBe(true);
  expect(await answers()).toEqual(stopped);
});

test.each(["stopped", "running"])("reset, delete and cleanup change the same things (%s)", async (state) => {
  const home = seededHome();
  const gateway = state === "running" && (await home.start());
  expect(await home.json("sessions", "reset", "cron:digest")).toMatchObject({ previousSessionId: "s3" });
  expect(await home.json("sessions", "show", "cron:digest")).toMatchObject({
    earlier: [{ sessionId: "s3" }],
    transcript: { messages: [] },
  });
  expect((await home.run("sessions", "export", "cron:digest", "--session", "s3")).stdout).toContain(
    "about cron:digest",
  );
  expect(await home.json("sessions", "delete", "cron:digest")).toMatchObject({ transcriptsErased: 2 });
  expect(await home.json("sessions", "cleanup", "--enforce", "--active-key", "telegram:direct:2")).toMatchObject({
    pruned: 0,
  });
  expect((await home.run("sessions", "cleanup", "--enforce")).stdout).toBe(
    "Removed 1 stale session, and left 2 of 3 sessions.\n",
  );
  for (const command of ["show", "reset", "delete", "export"]) {
    const { code, stderr } = await home.run("sessions", command, "cron:digest");
    expect([code, stderr]).toEqual([1, expect.stringContaining("There is no session agent:main:cron:digest")]);
  }
  if (gateway) await gateway.stop();
  expect(readdirSync(home.sessionsDir).sort()).toEqual([
    "s0.jsonl",
    "s1.jsonl",
    expect.stringMatching(/^s2\.jsonl\.deleted\./),
    "sessions.json",
  ]);
});

test("a large store is listed whole and in order by a running gateway, and the table shows 100", async () => {
  const home = newHome({});
  const names = Array.from({ length: 12_000 }, (_, index) => `telegram:direct:${index}`);
  home.seed(Object.fromEntries(names.map((name, index) => [name, { updatedAt: 1e12 - index }])), {
    transcripts: false,
  });
  await home.start();
  expect(keysOf(await home.json("sessions"))).toEqual(names);
  expect(await home.json("sessions", "--limit", "6000")).toMatchObject({
    count: 6000,
    totalCount: 12_000,
    hasMore: true,
  });
  expect((await home.run("sessions")).stdout.match(/^agent:/gm)).toHaveLength(100);

  const piped = home.launch("sessions", "--json");
  piped.process.stdout.once("data", () => piped.process.stdout.destroy());
  expect(await piped.ended).toMatchObject({ code: 0, stderr: "" });
});

test("--agent reads another agent's sessions, even beside a running gateway", async () => {
  const home = seededHome({ agentId: "other" });
  await home.start();
  expect((await home.json("sessions")).count).toBe(0);
  expect((await home.json("sessions", "--agent", "main")).count).toBe(4);
  expect(await home.run("sessions", "--agent", "../main")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--agent"),
  });
});

test.each(["--limit 0", "--limit many", "--active -3", "clenup", "cleanup --enforce --search ann", "--nope"])(
  "sessions %s is refused",
  async (args) => {
    expect(await newHome().run("sessions", ...args.split(" "))).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("error"),
    });
  },
);

test.each([
  ["sessions", "delet", "delete"],
  ["pairing", "aprove", "approve"],
])("a misspelt command of %s is named, beside the real ones", async (group, typed, meant) => {
  const { code, stderr } = await newHome().run(group, typed, "x");
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`unknown command '${typed}'.* ${meant},`));
});

test("people's text cannot steer the terminal", async () => {
  const home = await homeWithBot({ allowFrom: ["1"] });
  const nasty = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e";
  await home.start();
  home.telegram.dm(1, `${nasty} #m1`, { name: nasty });
  home.telegram.dm(2, "hello", { name: nasty });
  await Promise.all([home.heard(1, "re: m1"), home.heard(2, "pairing code")]);
  for (const command of [
    "sessions",
    "sessions show telegram:direct:1",
    "sessions export telegram:direct:1",
    "pairing list",
    "status",
  ]) {
    for (const flags of [[], ["--json"]]) {
      const { stdout } = await home.run(...command.split(" "), ...flags);
      expect(stdout).toContain("title");
      expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  }
  expect((await home.json("sessions")).sessions[0].name).toBe(nasty);
});

describe("the config", () => {
  const clean = '{ agentId: "work", session: { identityLinks: { "Жанна 中村": ["telegram:1", "telegram:2"] } } }';
  const variants = {
    "a byte-order mark": `\ufeff${clean}`,
    CRLF: clean.replaceAll(", ", ",\r\n"),
    comments: `// שלום\r\n/* 設定 */ ${clean} // end`,
    "no-break spaces": clean.replaceAll(": ", ":\u00a0"),
  };

  test.each(Object.entries(variants))("with %s reads like a clean one", async (_, text) => {
    const home = newHome();
    home.configure(text);
    expect((await home.json("sessions")).path).toContain(join("agents", "work"));
    expect((await home.json("security", "audit")).findings[0].title).toContain("жанна 中村");
  });

  test("may be missing only from the default place, and reading creates nothing", async () => {
    const home = newHome();
    expect((await home.json("sessions")).count).toBe(0);
    expect(await home.run("sessions", "--config", join(home.dir, "no.json5"))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no config file"),
    });
    expect(await home.run("init")).toMatchObject({ code: 1, stderr: expect.stringContaining("needs a terminal") });
    expect(existsSync(home.stateDir)).toBe(false);
  });

  test("and the state are found by flag first, then by the environment", async () => {
    const home = newHome();
    writeFileSync(join(home.dir, "env.json5"), '{ agentId: "env" }');
    Object.assign(home.env, { HAWSER_CONFIG: join(home.dir, "env.json5"), HAWSER_STATE_DIR: join(home.dir, "a") });
    expect((await home.json("sessions")).path).toContain(join(home.dir, "a/agents/env"));
    expect((await home.json("sessions", "--state-dir", join(home.dir, "b"))).path).toContain(
      join(home.dir, "b/agents/env"),
    );
  });
});

describe("security audit", () => {
  test("exits 1 on a critical finding, and gives its remedy", async () => {
    const channels = { telegram: { allowFrom: ["1"] }, discord: { allowFrom: ["2"] } };
    const { code, stdout } = await newHome({ session: { dmScope: "main" }, channels }).run("security", "audit");
    expect(code).toBe(1);
    expect(stdout).toMatch(/^CRITICAL .*session\.dm_scope_shared.*\n.*telegram:1.*\n {2}Fix: /);
  });

  test("--fix makes Hawser's files private, and touches nothing else", async () => {
    const home = seededHome();
    const transcript = join(home.sessionsDir, "s0.jsonl");
    const outside = join(home.dir, "outside");
    writeFileSync(outside, "");
    symlinkSync(outside, join(home.sessionsDir, "link"));
    const modes = { [home.configPath]: 0o666, [home.sessionsDir]: 0o755, [transcript]: 0o644, [outside]: 0o644 };
    for (const [path, mode] of Object.entries(modes)) chmodSync(path, mode);
    const { code, stdout } = await home.run("security", "audit", "--json");
    expect([code, JSON.parse(stdout).summary]).toEqual([1, { critical: 1, warn: 1, info: 0 }]);

    expect(await home.json("security", "audit", "--fix")).toMatchObject({ findings: [], fixed: { length: 3 } });
    expect(Object.keys(modes).map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700, 0o600, 0o644]);
  });
});

test("an OpenClaw state folder opens in place, and its conversations continue", async () => {
  const home = await homeWithBot();
  cpSync(new URL("../fixtures/openclaw-state/agents", import.meta.url), join(home.stateDir, "agents"), {
    recursive: true,
  });
  const { key } = (await home.json("sessions")).sessions.findLast(({ kind }) => kind === "direct");
  const [{ text }] = (await home.json("sessions", "show", key)).transcript.messages;
  await home.start();
  await home.turn(Number(key.split(":").at(-1)), "mnext");
  expect(JSON.stringify(home.model.requests.at(-1).messages)).toContain(text);
});

describe("store copy", () => {
  test("is refused beside a running gateway, or without a direction", async () => {
    const home = seededHome();
    expect((await home.run("store", "copy")).stderr).toContain("--to <postgres url>");
    await home.start();
    const { code, stderr } = await home.run("store", "copy", "--to", "postgres://unused.invalid/none");
    expect([code, stderr]).toEqual([1, expect.stringContaining("Stop it before copying")]);
  });

  test.skipIf(!serverUrl)("goes to PostgreSQL, where the commands work as on files, and back", async () => {
    const url = await newDatabase();
    const home = seededHome();
    expect(await home.json("store", "copy", "--to", url)).toMatchObject({ sessions: 4, transcripts: 4 });
    expect((await home.run("store", "copy", "--to", url)).stderr).toContain("is not empty");

    const other = newHome({ store: { url } });
    await other.json("sessions", "reset", "cron:digest");
    expect(await other.json("sessions", "delete", "cron:digest")).toMatchObject({ transcriptsErased: 2 });
    expect(await other.json("sessions", "cleanup", "--enforce")).toMatchObject({ pruned: 1 });
    await other.json("store", "copy", "--from", url);
    other.configure({});
    expect(keysOf(await other.json("sessions"))).toEqual(["telegram:direct:1", "telegram:group:-5"]);
  });
});
