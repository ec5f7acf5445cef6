import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN } from "../support/bin.mjs";
import { homeWithBot, newHome } from "../support/cli.ts";
import { listenForTest } from "../support/servers.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";

test("a platform that cannot be reached at the start is tried until it can", async () => {
  const home = await homeWithBot();
  let isDown = true;
  const relay = createServer((socket) => {
    if (isDown) return void socket.destroy();
    const upstream = connect(Number(new URL(home.telegram.config.apiRoot).port), "127.0.0.1");
    for (const end of [socket, upstream]) end.on("error", () => {});
    socket.pipe(upstream).pipe(socket);
  });
  const port = await listenForTest(relay);
  const apiRoot = `http://127.0.0.1:${port}`;
  home.configure({ ...home.config, channels: { telegram: { ...home.config.channels.telegram, apiRoot } } });

  const gateway = await home.start();
  await eventually(() => expect(gateway.stderr).toContain("telegram is not connected"));
  isDown = false;
  expect(await home.turn(1, "mback")).toBe("re: mback");
});

test("a command points to the state of a gateway in the working folder", async () => {
  const home = newHome();
  const cwd = tempDir();
  const errorOf = (...args: string[]) =>
    spawnSync(process.execPath, [BIN, ...args], { cwd, env: home.env, encoding: "utf8" }).stderr;
  expect(errorOf("page")).not.toContain("--state-dir");
  mkdirSync(join(cwd, ".hawser/agents"), { recursive: true });
  expect(errorOf("page")).toContain("add --state-dir .hawser");
  expect(errorOf("sessions")).toContain("add --state-dir .hawser");
  expect(errorOf("page", "--state-dir", home.stateDir)).not.toContain("--state-dir");
  home.env.HOME = `${cwd}/`;
  expect(errorOf("page")).not.toContain("--state-dir");
});

test("hawser page prints a link while a gateway runs, and says so when none does", async () => {
  const home = newHome({});
  expect(await home.run("page")).toMatchObject({ code: 1, stderr: expect.stringContaining("No gateway is running") });
  await home.start();
  expect((await home.json("page")).link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#/);
});
