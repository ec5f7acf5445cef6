import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newDatabase, sql } from "../postgres/support.ts";
import { tempDir } from "../support/temp.ts";

// The fixtures were written by commit 0f75c79. write-fixtures.mjs tells what happened before it was killed.
const fixture = (path: string) => new URL(`fixtures/${path}`, import.meta.url);

/** The config, the time and what each chat showed at the kill. */
export const chatsAtKill = (kind: string) => JSON.parse(readFileSync(fixture(`${kind}/chats.json`), "utf8"));

export function oldFolder() {
  const stateDir = tempDir();
  cpSync(fixture("files/agents"), join(stateDir, "agents"), { recursive: true });
  return stateDir;
}

export async function oldDatabase() {
  const url = await newDatabase();
  await sql(url, readFileSync(fixture("postgres/dump.sql"), "utf8"));
  return url;
}
