// Bundles the hosts in test/bundle as docs/deploying.md says, and runs each in a folder with no node_modules.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { build } from "esbuild";
import { startDiscord } from "../test/rig/discord.mjs";
import { startModel } from "../test/rig/model.mjs";
import { startSlack } from "../test/rig/slack.mjs";
import { startTelegram } from "../test/rig/telegram.mjs";

const PATIENCE_MS = 60_000;
const REQUIRE =
  "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);";
const FORMATS = [
  { format: "cjs", file: "bot.cjs" },
  { format: "esm", file: "bot.mjs", banner: { js: REQUIRE } },
];

/** `project` has Hawser installed, and none of its optional peers. */
export async function checkBundlesWithoutPeers(project) {
  const [model, telegram] = await Promise.all([startModel(), startTelegram()]);
  // With no driver to reach it, this database is never contacted.
  const postgres = `postgres://${new URL(model.baseUrl).host}/hawser`;
  const rigs = { model: model.baseUrl, telegram: telegram.config, postgres };
  try {
    for (const format of FORMATS) {
      await runBundle(project, "without-peers.mjs", format, rigs, async ({ stdout }) =>
        assert.equal(await text(stdout), "done\n"),
      );
    }
  } finally {
    await Promise.all([model.close(), telegram.close()]);
  }
}

export async function checkBundlesWithPeers(project) {
  for (const format of FORMATS) {
    const [telegram, discord, slack] = await Promise.all([startTelegram(), startDiscord(), startSlack()]);
    const rigs = { telegram: telegram.config, discord: discord.config, slack: slack.config };
    try {
      await runBundle(project, "with-peers.mjs", format, rigs, async ({ stdin, stdout }) => {
        await once(stdout, "readable");
        for (const [rig, user] of [
          [telegram, 1],
          [discord, "100000000000000001"],
          [slack, "U0ANN"],
        ]) {
          rig.dm(user, "hello");
          assert.match((await rig.next(undefined, PATIENCE_MS)).text, /hello.* (©|&copy;)/);
        }
        stdin.end();
      });
    } finally {
      await Promise.all([telegram.close(), discord.close(), slack.close()]);
    }
  }
}

async function runBundle(project, host, { file, ...options }, rigs, use) {
  const cwd = mkdtempSync(join(tmpdir(), "hawser-bundle-"));
  const entry = join(project, host);
  try {
    cpSync(join("test/bundle", host), entry);
    const outfile = join(cwd, file);
    const { warnings } = await build({ entryPoints: [entry], bundle: true, platform: "node", outfile, ...options });
    assert.deepEqual(warnings, []);
    const child = spawn(process.execPath, [file, JSON.stringify(rigs)], { cwd, env: {}, timeout: PATIENCE_MS });
    const [exit, log] = [once(child, "exit"), text(child.stderr)];
    try {
      await use(child);
      assert.deepEqual(await exit, [0, null]);
    } catch (error) {
      child.kill();
      throw new Error(`${host} failed as ${options.format}: ${error.message}\n${await log}`, { cause: error });
    }
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
