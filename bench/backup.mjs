// Times `hawser import openclaw` and `hawser backup` on folders of two sizes, to show how their cost grows.
//
//   node bench/backup.mjs [sessions …]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BIN } from "../test/support/bin.mjs";

const MESSAGES = 20;

function writeOpenClawFolder(folder, sessions) {
  const path = join(folder, "agents/main/sessions");
  mkdirSync(path, { recursive: true });
  const message = { role: "user", content: "word ".repeat(40) };
  const lines = Array.from({ length: MESSAGES }, (_, id) => `${JSON.stringify({ type: "message", id, message })}\n`);
  const rows = {};
  for (let index = 0; index < sessions; index++) {
    rows[`agent:main:telegram:direct:${index}`] = { sessionId: `s${index}`, updatedAt: Date.now() };
    writeFileSync(join(path, `s${index}.jsonl`), lines.join(""));
  }
  writeFileSync(join(path, "sessions.json"), JSON.stringify(rows));
}

function measure(sessions) {
  const home = mkdtempSync(join(tmpdir(), "hawser-bench-"));
  const time = (...args) => {
    const began = performance.now();
    execFileSync(process.execPath, [BIN, ...args], { env: { HOME: home } });
    return Math.round(performance.now() - began);
  };
  try {
    writeOpenClawFolder(join(home, ".openclaw"), sessions);
    return { sessions, importMs: time("import", "openclaw"), backupMs: time("backup", join(home, "backup")) };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10, 1000, 10_000];
console.log(JSON.stringify(sizes.map(measure)));
