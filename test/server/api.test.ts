import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { reserveAddressFile } from "../../src/server/address-file.ts";
import { findGateway } from "../../src/server/client.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeChannel, FakeClock } from "../../src/testing/index.ts";
import { listenForTest } from "../support/servers.ts";
import { tempDir } from "../support/temp.ts";
import { dm, running } from "./support.ts";

function leaveAddress(text: string) {
  const stateDir = tempDir();
  mkdirSync(join(stateDir, "api"));
  writeFileSync(join(stateDir, "api/1.json"), text);
  return stateDir;
}

const entering = (link: string) => ({ body: JSON.stringify({ code: new URL(link).hash.slice(1) }) });

it("replaces a scraper's token that a full disk left empty", async () => {
  const stateDir = leaveAddress("");
  const file = join(stateDir, "api/metrics.token");
  writeFileSync(file, "");
  const { ask } = await running({ stateDir });
  expect((await ask("GET /metrics", { token: readFileSync(file, "utf8") })).status).toBe(200);
});

describe("finding a gateway", () => {
  it("works while one runs, through files that only the user can read", async () => {
    const stateDir = join(tempDir(), "new");
    expect(await findGateway(stateDir)).toBeUndefined();
    const { gateway, client } = await running({ stateDir, store: memoryStore() });
    expect(await client.pageLink()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#[\w-]{32}$/);
    const modes = ["", "api", "api/1.json", "api/metrics.token"].map(
      (path) => statSync(join(stateDir, path)).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o700, 0o600, 0o600]);
    await gateway.close();
    expect(readdirSync(join(stateDir, "api"))).not.toContain("1.json");
    expect(await findGateway(stateDir)).toBeUndefined();
  });

  it("tells nothing to a server that took a dead gateway's port", async () => {
    const heard: string[] = [];
    const port = await listenForTest(
      createServer((request, response) => {
        heard.push(JSON.stringify([request.url, request.headers]));
        response.setHeader("proof", "yes").write("never ends");
      }),
    );
    const stateDir = leaveAddress(JSON.stringify({ port, pid: process.pid, secret: "old-secret" }));
    expect(await findGateway(stateDir)).toBeUndefined();
    expect(heard).toEqual([expect.not.stringContaining("old-secret")]);
    expect((await running({ stateDir })).client).toBeDefined();
  });

  it.each(["", "{", "null", "{}"])("passes over the damaged address %j", async (text) => {
    expect(await findGateway(leaveAddress(text))).toBeUndefined();
  });

  it("finds the gateway that is left when two shared a folder", async () => {
    const { gateway, stateDir } = await running({ store: memoryStore() });
    const second = await running({ stateDir, store: memoryStore() });
    await gateway.close();
    const link = await (await findGateway(stateDir))!.pageLink();
    expect(new URL(link).port).toBe(new URL(await second.gateway.pageLink()).port);
  });

  it("gives gateways in one folder bot ids that differ, and that last", async () => {
    const stateDir = tempDir();
    const files = [
      await reserveAddressFile(stateDir),
      await reserveAddressFile(stateDir),
      await reserveAddressFile(tempDir()),
    ];
    expect(new Set(files.map(({ id }) => id)).size).toBe(3);
    for (const file of files) file.release();
    const again = await reserveAddressFile(stateDir);
    again.release();
    expect(again.id).toBe(files[0]!.id);
  });
});

describe("starting", () => {
  it("names the setting when the port is taken", async () => {
    const apiPort = await listenForTest(createServer(() => {}));
    await expect(running({ config: { gateway: { apiPort } } })).rejects.toThrow(/EADDRINUSE.*gateway\.apiPort/);
  });

  it("leaves a host's globals alone, and lets its process end", async () => {
    const script = `
      import { createGateway } from "./dist/src/index.js";
      const before = [Request, Response];
      const gateway = createGateway({ agent: () => "", stateDir: process.argv[1] });
      await fetch(new URL("/health", await gateway.pageLink()));
      console.log(before[0] === Request && before[1] === Response);`;
    const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, tempDir()]);
    expect(stdout).toBe("true\n");
  });
});

describe("who gets in", () => {
  const ROUTES = [
    "POST /api/status",
    "POST /page/watch",
    "POST /page/say",
    "POST /page/file",
    "POST /page/overview",
    "POST /chat/terminal/say",
    "POST /links",
    "GET /metrics",
  ];

  it("refuses a missing or wrong token everywhere but the page and health", async () => {
    const { ask } = await running();
    for (const route of ROUTES)
      for (const token of ["", "wrong"]) expect((await ask(route, { token })).status, route).toBe(401);
    expect((await ask("GET /health")).text).toBe('{"ok":true}');
    expect((await ask("GET /")).headers["content-security-policy"]).toContain("default-src 'none'");
    expect((await ask("GET /..%2Ftokens.js")).status).toBe(404);
  });

  it("refuses a foreign Host or Origin, even with the secret", async () => {
    const { ask, secret: token, port } = await running();
    const foreign = [
      { host: `localhost.example:${port}` },
      { origin: "null" },
      { origin: `http://127.0.0.1:${port + 1}` },
    ];
    for (const headers of foreign) expect((await ask("POST /api/status", { token, headers })).status).toBe(403);
    const headers = { host: "localhost:8000", origin: "http://localhost:8000" };
    expect((await ask("POST /api/status", { token, headers })).status).toBe(200);
  });

  it("takes a link once, within a day, for a token that makes no more links", async () => {
    const clock = new FakeClock();
    const { ask, gateway } = await running({ clock });
    const [link, late] = [await gateway.pageLink(), await gateway.pageLink()];
    const entered = await ask("POST /enter", entering(link));
    const { token } = JSON.parse(entered.text);
    expect(entered.headers["set-cookie"]).toBeUndefined();
    expect((await ask("POST /enter", entering(link))).status).toBe(401);
    await clock.advance("1d");
    expect((await ask("POST /enter", entering(late))).status).toBe(401);
    expect((await ask("POST /api/status", { token })).status).toBe(200);
    expect((await ask("POST /links", { token })).status).toBe(403);
  });
});

describe("the operator's methods", () => {
  it("answer with JSON, and fail as a HawserError", async () => {
    const { client, ask, secret: token, terminal } = await running();
    await (await terminal()).say("hello");
    const listed = { sessions: [{ key: "agent:main:main" }] };
    expect(await client.call("sessions")).toMatchObject(listed);
    expect(JSON.parse((await ask("POST /api/sessions", { token })).text)).toMatchObject(listed);
    await expect(client.call("session", { key: "none" })).rejects.toMatchObject({
      name: "HawserError",
      code: "not-found",
    });
  });

  it("refuse bad requests, saying why", async () => {
    const { ask, secret: token } = await running();
    for (const [path, body, status, cause] of [
      ["constructor", "{}", 404, "no method"],
      ["toString", "{}", 404, "no method"],
      ["sessions", "{", 400, "not JSON"],
      ["sessions", "[]", 400, "expected"],
      ["sessions", '{"limit":"many"}', 400, "limit"],
      ["sessions", " ".repeat(1024 * 1024 + 1), 413, "1 MiB"],
    ] as const) {
      expect(await ask(`POST /api/${path}`, { token, body })).toMatchObject({
        status,
        text: expect.stringContaining(cause),
      });
    }
  });
});

it("closes the connection after a body that is too large, so that the next request is not sent into it", async () => {
  const { gateway, secret } = await running();
  const url = new URL("/api/sessions", await gateway.pageLink());
  const post = (body) => fetch(url, { method: "POST", headers: { authorization: `Bearer ${secret}` }, body });
  const refused = await post(" ".repeat(1024 * 1024 + 1));
  expect([refused.status, refused.headers.get("connection")]).toEqual([413, "close"]);
  expect((await post("{}")).status).toBe(200);
});

describe("metrics", () => {
  it("count from before the first scrape", async () => {
    const { gateway, ask, secret: token } = await running();
    const telegram = new FakeChannel("telegram", { dmPolicy: "open" });
    await gateway.connect(telegram);
    for (const turns of [1, 2]) {
      await telegram.deliver(dm("1", "hello"));
      await gateway.idle();
      expect((await ask("GET /metrics", { token })).text.split("\n")).toEqual(
        expect.arrayContaining([
          `hawser_job_duration_seconds_count{kind="chat",outcome="done"} ${turns}`,
          'hawser_channel_up{channel="telegram",account="default"} 1',
          'hawser_lanes{queue="inbox"} 0',
          "hawser_turns_running 0",
        ]),
      );
    }
  });

  it("have a token that outlasts a restart and opens nothing else", async () => {
    const { gateway, stateDir, secret } = await running();
    const token = readFileSync(join(stateDir, "api/metrics.token"), "utf8");
    await gateway.close();
    const { ask } = await running({ stateDir });
    expect((await ask("GET /metrics", { token })).status).toBe(200);
    expect((await ask("POST /api/status", { token })).status).toBe(403);
    expect((await ask("GET /metrics", { token: secret })).status).toBe(401);
  });
});
