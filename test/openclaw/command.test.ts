import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { said } from "../store/support.ts";
import { homeWithBot, newHome } from "../support/cli.ts";
import { writeFiles } from "./support.ts";

const KEY = "agent:main:telegram:direct:2";
const transcript = (id: string, text: string) =>
  [{ type: "session", version: 3, id, timestamp: "2026-05-01T00:00:00.000Z" }, said("e1", text)]
    .map((entry) => `${JSON.stringify(entry)}\n`)
    .join("");
const STATE = {
  "credentials/telegram-default-allowFrom.json": { version: 1, allowFrom: ["2"] },
  "agents/main/sessions/sessions.json": {
    [KEY]: { sessionId: "now", updatedAt: Date.now(), usageFamilyKey: KEY, usageFamilySessionIds: ["then", "now"] },
  },
  "agents/main/sessions/now.jsonl": transcript("now", "hello #mnow"),
  "agents/main/sessions/now.trajectory.jsonl": "{}\n",
  "agents/main/sessions/then.jsonl.reset.2026-05-02T00-00-00.000Z": transcript("then", "about milk"),
  "agents/main/sessions/whose.jsonl.reset.2026-05-02T00-00-00.000Z": transcript("whose", "about a secret"),
};

test("an imported bot continues a paired person's conversation, and its source is untouched", async () => {
  const home = await homeWithBot();
  rmSync(home.stateDir, { recursive: true });
  const { models, session } = home.config;
  const telegram = { ...home.telegram.config, botToken: "${BOT}", streamMode: "off", allowFrom: ["tg:1"] };
  writeFiles(join(home.dir, ".openclaw"), {
    ...STATE,
    "openclaw.json": {
      channels: { telegram },
      models,
      session,
      agents: { defaults: { model: "rig/echo" } },
      skills: { a: 1 },
    },
  });
  const before = home.snapshot();

  const dryRun = await home.run("import", "openclaw", "--dry-run");
  expect(dryRun.stdout, dryRun.stderr).toMatch(
    /1 session, 1 earlier session, 1 pairing[^]*archives: 1 [^]*skills[^]*BOT/,
  );
  expect(home.snapshot()).toEqual(before);

  expect(await home.json("import", "openclaw")).toMatchObject({ sessions: 1, archives: 1, pairings: 1 });
  expect(home.snapshot().filter(([name]) => String(name).startsWith(".openclaw"))).toEqual(before);
  expect(statSync(home.configPath).mode & 0o777).toBe(0o600);

  home.env.BOT = home.telegram.config.botToken;
  await home.start();
  await home.turn(2, "mnext");
  expect(home.lastTags()).toEqual(["mnow", "mnext"]);
  home.telegram.dm(2, "/sessions");
  expect(await home.heard(2, "about milk")).not.toContain("secret");
  home.telegram.dm(3, "hello");
  await home.heard(3, "pairing code");
});

test("the import overwrites nothing, and names a file that it cannot read", async () => {
  const home = newHome({ agentId: "main" });
  const from = join(home.dir, ".openclaw");
  const refusal = async (...args: string[]) => {
    const before = home.snapshot();
    const { code, stderr } = await home.run("import", "openclaw", ...args);
    expect([code, home.snapshot()]).toEqual([1, before]);
    return stderr;
  };
  expect(await refusal()).toContain("has no openclaw.json");
  writeFiles(from, { ...STATE, "openclaw.json": "{\n  channels: [ }" });
  expect(await refusal()).toMatch(/openclaw\.json: .* at 2:/);
  writeFiles(from, { "openclaw.json": {} });
  expect(await refusal()).toContain("exists already");
  const elsewhere = ["--config", join(home.dir, "new.json5")];
  expect(await refusal(...elsewhere, "--state-dir", from)).toContain("never changed");
  home.seed({ main: {} });
  expect(await refusal(...elsewhere)).toMatch(/holds state already.*--state-dir/);
});
