import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { range } from "../support/lists.ts";
import { freePort } from "../support/ports.mjs";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { newDatabase, opened, serverUrl, sql } from "./support.ts";

const program = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find((path) => existsSync(path));

/** A real PgBouncer on loopback, in front of a new database. */
async function pooled(settings: string) {
  const direct = new URL(await newDatabase());
  const port = await freePort();

  const folder = tempDir();
  const ini = join(folder, "pgbouncer.ini");
  writeFileSync(
    ini,
    `[databases]
pooled = host=${direct.hostname} port=${direct.port} dbname=${direct.pathname.slice(1)} user=${direct.username} password=${direct.password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
${settings}
`,
  );
  // PgBouncer refuses to run as root.
  const asRoot = process.getuid?.() === 0;
  if (asRoot) chmodSync(folder, 0o755);
  const child = spawn(program!, [...(asRoot ? ["-u", "nobody"] : []), ini], { stdio: "ignore" });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const url = `postgres://hawser@127.0.0.1:${port}/pooled`;
  await eventually(() => sql(url, "select"));
  return url;
}

describe.skipIf(!serverUrl || !program)("through PgBouncer", () => {
  test.each([
    ["pool_mode = transaction", 1],
    ["pool_mode = transaction", 4],
    ["pool_mode = transaction\nserver_round_robin = 1", 2],
    ["pool_mode = statement", 1],
  ])("%j with %i server connections is refused before anything is set", async (settings, connections) => {
    const url = await pooled(settings);
    const onEachConnection = (query: string) =>
      Promise.all(range(connections).map(() => sql(url, `${query} from pg_sleep(0.1)`)));
    await onEachConnection("select");
    await expect(opened(postgresStore({ url }))).rejects.toThrow(/pooler in transaction.*pool_mode = session/);
    const left = await onEachConnection(
      "select current_setting('enable_seqscan') as scan, current_setting('idle_session_timeout') as idle, to_regnamespace('hawser') as schema",
    );
    expect(left.flat()).toEqual(range(connections).map(() => ({ scan: "on", idle: "0", schema: null })));
  });

  test.each([20, 1])("session mode with a pool of %i works", async (size) => {
    const store = await opened(
      postgresStore({ url: await pooled(`pool_mode = session\ndefault_pool_size = ${size}`) }),
    );
    const claim = await store.claim("in:a");
    expect(await store.commit({ enqueue: [{ lane: "in:a", id: "1", body: 1 }] }, claim)).toBe("committed");
    expect([await store.lanes(), store.told.log]).toEqual([["in:a"], []]);
  });
});
