import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "pg";
import { BIN } from "../support/bin.mjs";

/** Runs the built `hawser start` on a database, a Telegram stand-in and a model. The database knows it by `name`. */
export function spawnGateway({ name, url, telegram, modelUrl, config = {} }) {
  const folder = mkdtempSync(join(tmpdir(), "hawser-cluster-"));
  const file = join(folder, "hawser.json5");
  const settings = {
    store: { url: `${url}?application_name=${name}` },
    models: { providers: { rig: { baseUrl: modelUrl, models: [{ id: "echo" }] } } },
    agents: { defaults: { model: "rig/echo" } },
    ...config,
    session: { reset: { mode: "none" }, ...config.session },
    channels: { telegram: { ...telegram, dmPolicy: "open", streaming: { mode: "off" } }, ...config.channels },
  };
  writeFileSync(file, JSON.stringify(settings));

  const args = [BIN, "start", "--config", file, "--state-dir", folder];
  const child = spawn(process.execPath, args, { env: {}, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  return {
    name,
    child,
    exited,
    output: () => output,
    async remove() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}

/** The name of the gateway that holds a claim. */
export async function holderOf(url, claim) {
  const client = new Client(url);
  await client.connect();
  const { rows } = await client.query(
    `select application_name from pg_locks join pg_stat_activity using (pid)
     where datname = current_database() and (classid::bigint << 32) | objid::bigint = hashtextextended($1, hashtextextended('main', 0))`,
    [claim],
  );
  await client.end();
  return rows[0]?.application_name;
}
