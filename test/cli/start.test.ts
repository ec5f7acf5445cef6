import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { homeWithBot, newHome } from "../support/cli.ts";
import { listenForTest } from "../support/servers.ts";
import { eventually } from "../support/waiting.ts";

const STACK = /\n\s+at /;

test("two DMs, a group and a topic stay apart, and their history survives a restart", async () => {
  const home = await homeWithBot({ dmPolicy: "open", groupPolicy: "open" });
  const { telegram, heard, turn, lastTags } = home;
  const inGroup = (tag, topicId?) => (
    telegram.group(-100, 1, `#${tag}`, { mention: true, topicId }),
    heard(-100, `re: ${tag}`)
  );
  const places = {
    ann: (tag) => turn(1, tag),
    bob: (tag) => turn(2, tag),
    group: inGroup,
    topic: (tag) => inGroup(tag, 7),
  };

  const first = await home.start();
  for (const [name, say] of Object.entries(places)) await say(`m${name}1`);
  expect(await first.stop()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("telegram is connected as @rig_bot"),
  });
  expect(Object.keys(JSON.parse(readFileSync(join(home.sessionsDir, "sessions.json"), "utf8")))).toHaveLength(4);

  await home.start();
  for (const [name, say] of Object.entries(places)) {
    await say(`m${name}2`);
    expect(lastTags()).toEqual([`m${name}1`, `m${name}2`]);
  }
});

test("after kill -9 with 20 turns waiting on the model, each person gets exactly one reply", async () => {
  const home = await homeWithBot();
  const { telegram, model } = home;
  const users = Array.from({ length: 20 }, (_, index) => 100 + index);
  const first = await home.start();
  model.hold();
  for (const user of users) telegram.dm(user, `hello #m${user}`);
  await eventually(() => expect(model.requests).toHaveLength(20));
  await first.stop("SIGKILL");
  model.release();
  expect(await home.json("status")).toMatchObject({
    running: false,
    stranded: [{ channel: "telegram", messages: 20 }],
  });

  const second = await home.start();
  await Promise.all(users.map((user) => home.heard(user, "re: ")));
  await second.stop();
  expect(telegram.sent.map(({ to, text }) => `${to} ${text}`).sort()).toEqual(
    users.map((user) => `${user} re: m${user}`),
  );
  expect((await home.json("status")).queued).toEqual({ messages: 0, replies: 0 });
});

test.each(["SIGTERM", "SIGINT", "SIGHUP"] as const)("%s lets the running turn finish", async (signal) => {
  const home = await homeWithBot();
  const gateway = await home.start();
  home.model.hold();
  home.telegram.dm(1, "#m1");
  await eventually(() => expect(home.model.requests).toHaveLength(1));
  const ended = gateway.stop(signal);
  await eventually(() => expect(gateway.stderr).toContain("Stopping"));
  home.model.release();
  expect((await ended).code).toBe(0);
  expect(home.telegram.sent.map(({ text }) => text)).toEqual(["re: m1"]);
});

describe("a fault gives a clear message and loses nothing", () => {
  test("a bad config", async () => {
    const home = newHome({ session: { dmScop: "main" } });
    const before = home.snapshot();
    const { code, stderr } = await home.run("start");
    expect(code).toBe(1);
    expect(stderr).toContain('session.dmScop: unknown key. Did you mean "dmScope"?');
    expect(stderr).not.toMatch(STACK);
    expect(home.snapshot()).toEqual(before);
  });

  test("a wrong token", async () => {
    const home = await homeWithBot();
    home.configure({ channels: { telegram: { ...home.telegram.config, botToken: "1:not-the-right-token" } } });
    home.telegram.dm(1, "#m1");
    const { code, stdout, stderr } = await home.run("start");
    expect(code).toBe(1);
    expect(stderr).toMatch(/token is wrong[^]*No channel could connect/);
    expect(stdout + stderr).not.toMatch(/not-the-right-token|\n\s+at /);

    home.configure(home.config);
    await home.start();
    await home.heard(1, "re: m1");
  });

  test("a model error", async () => {
    const home = await homeWithBot();
    const providers = { rig: { baseUrl: `${home.model.baseUrl}/missing`, models: [{ id: "echo" }] } };
    home.configure({ ...home.config, models: { providers } });
    const gateway = await home.start();
    home.telegram.dm(1, "#m1");
    expect(await home.heard(1, "")).toMatch(/could not|fail/i);
    expect((await home.json("status")).failures).toMatchObject([
      { kind: "turn", subject: "agent:main:telegram:direct:1" },
    ]);
    expect((await home.run("status")).stdout).toMatch(/FAILED[^]*no route/);
    await gateway.stop();

    home.configure(home.config);
    await home.start();
    await home.turn(1, "m2");
    expect(home.lastTags()).toEqual(["m1", "m2"]);
  });

  test("a damaged sessions.json", async () => {
    const home = await homeWithBot();
    const gateway = await home.start();
    await home.turn(1, "m1");
    await gateway.stop();
    const path = join(home.sessionsDir, "sessions.json");
    writeFileSync(path, '{"agent:main:tele');
    home.telegram.dm(1, "#m2");

    for (const command of ["start", "sessions", "status"]) {
      const { code, stderr } = await home.run(command);
      expect(code).toBe(1);
      expect(stderr.match(/hawser sessions repair/g)).toHaveLength(1);
      expect(stderr).not.toMatch(STACK);
    }
    const report = await home.json("sessions", "repair");
    expect(report.rebuilt).toEqual(["agent:main:telegram:direct:1"]);
    expect(readFileSync(report.damage[0].keptAs, "utf8")).toBe('{"agent:main:tele');

    await home.start();
    await home.heard(1, "re: m2");
    expect(home.lastTags()).toEqual(["m1", "m2"]);
  });

  test("a second gateway on the same state", async () => {
    const home = await homeWithBot();
    await home.start();
    for (const command of [["start"], ["sessions", "repair"]]) {
      const { code, stderr } = await home.run(...command);
      expect(code).toBe(1);
      expect(stderr).toMatch(/^hawser: error: Another gateway or command is using .*\n$/);
    }
    await home.turn(1, "m1");
    expect((await home.json("status")).running).toBe(true);
  });
});

test("a channel that fails leaves the others running, and status says why", async () => {
  const home = await homeWithBot();
  const accounts = { spare: { botToken: "1:not-the-right-token" } };
  home.configure({ ...home.config, channels: { telegram: { ...home.config.channels.telegram, accounts } } });
  const gateway = await home.start();
  await eventually(() => expect(gateway.stderr).toContain("telegram (spare) is not connected"));
  await home.turn(1, "m1");
  const status = await home.run("status", "--json");
  expect(status.code).toBe(1);
  expect(JSON.parse(status.stdout).channels).toMatchObject([
    { accountId: "default", state: "ready" },
    { accountId: "spare", state: "failed", error: expect.stringContaining("401") },
  ]);
});

/** Makes these packages look uninstalled, and reports each attempt to import one. */
function hidePackages(home, names: string[]) {
  const hooks = `import { writeSync } from "node:fs";
    export function resolve(name, context, next) {
      if (!${JSON.stringify(names)}.includes(name)) return next(name, context);
      writeSync(2, "wanted " + name + "\\n");
      return next(name, { ...context, parentURL: import.meta.url });
    }`;
  writeFileSync(join(home.dir, "hooks.mjs"), hooks);
  writeFileSync(join(home.dir, "hide.mjs"), '(await import("node:module")).register("./hooks.mjs", import.meta.url);');
  home.env.NODE_OPTIONS = `--import=${pathToFileURL(join(home.dir, "hide.mjs")).href}`;
}

test("one platform loads no other SDK, and nothing for MCP or a proxy", async () => {
  const home = await homeWithBot();
  hidePackages(home, ["discord.js", "@slack/bolt", "pg", "@modelcontextprotocol/client", "https-proxy-agent"]);
  const gateway = await home.start();
  await home.turn(1, "m1");
  expect((await gateway.stop()).stderr).not.toContain("wanted");
});

test("a missing SDK is named with its install command, and the other platforms run", async () => {
  const home = await homeWithBot();
  const { apiRoot } = home.telegram.config;
  const others = { discord: { token: "unused", apiRoot }, slack: { botToken: "unused", appToken: "unused", apiRoot } };
  home.configure({ ...home.config, channels: { ...home.config.channels, ...others } });
  hidePackages(home, ["discord.js", "@slack/bolt"]);
  const gateway = await home.start();
  await home.turn(1, "m1");
  expect(gateway.stderr).toContain("Run: npm install discord.js");
  expect(gateway.stderr).toContain("Run: npm install @slack/bolt");
  expect(await home.run("status")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("npm install discord.js"),
  });
});

test("the webhook port is taken only when hooks are configured", async () => {
  const gateway = { port: await listenForTest(createServer()) };
  const home = newHome({ gateway });
  expect((await (await home.start()).stop()).code).toBe(0);

  home.configure({ gateway, hooks: { token: "a-long-enough-token" } });
  expect(await home.run("start")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/EADDRINUSE.*gateway\.port/),
  });

  home.configure({ gateway: { port: 0 }, hooks: { token: "a-long-enough-token" } });
  const running = await home.start();
  const url = await eventually(() => /served at (\S+)/.exec(running.stderr)[1]);
  expect((await fetch(`${url}/wake`, { method: "POST", body: "{}" })).status).toBe(401);
});
