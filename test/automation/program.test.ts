import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { startModel } from "../rig/model.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { BIN } from "../support/bin.mjs";
import { tempDir } from "../support/temp.ts";
import { TOKEN } from "./support.ts";

const run = promisify(execFile);
const PATIENTLY = { timeout: 30_000 };

it("hawser start delivers a one-second cron job and a hook called with curl", async () => {
  const folder = tempDir();
  const [telegram, model] = await Promise.all([startTelegram(), startModel()]);
  const config = {
    owner: ["telegram:1"],
    channels: { telegram: telegram.config },
    models: { providers: { local: { baseUrl: model.baseUrl, models: [{ id: "echo" }] } } },
    cron: { jobs: [{ id: "tick", schedule: "* * * * * *", message: "#mtick" }] },
    hooks: { token: TOKEN },
    gateway: { port: 0 },
  };
  const [configFile, bigFile] = [join(folder, "hawser.json5"), join(folder, "big.json")];
  writeFileSync(configFile, JSON.stringify(config));
  writeFileSync(bigFile, "{}".padEnd(300_000));
  const args = [BIN, "start", "--config", configFile, "--state-dir", join(folder, "state")];
  const child = spawn(process.execPath, args, { env: {} });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await Promise.all([exited, telegram.close(), model.close()]);
  });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const served = /http:\/\/127\.0\.0\.1:\d+\/hooks/;
  await vi.waitFor(() => expect(log).toMatch(served), PATIENTLY);

  const curl = async (...options: string[]) => {
    const common = ["-s", "--noproxy", "*", "-w", " %{http_code}", "-H", `Authorization: Bearer ${TOKEN}`];
    return (await run("curl", [...common, ...options, `${served.exec(log)![0]}/agent`])).stdout;
  };
  const body = JSON.stringify({ name: "ci", message: "#mbuild", to: "telegram:2" });
  const chunked = ["-H", "Transfer-Encoding: chunked"];
  expect(await curl("-d", body)).toBe('{"ok":true,"sessionKey":"agent:main:hook:ci"} 202');
  expect(await curl("-d", body, ...chunked)).toMatch(/ 202$/);
  expect(await curl("-d", `@${bigFile}`)).toMatch(/256 KiB.* 413$/);
  expect(await curl("-d", `@${bigFile}`, ...chunked)).toMatch(/256 KiB.* 413$/);

  const textsTo = (id: string) => telegram.sent.filter(({ to }) => to === id).map(({ text }) => text);
  await vi.waitFor(() => {
    expect(textsTo("2")).toEqual(["re: mbuild", "re: mbuild"]);
    expect(textsTo("1").slice(0, 2)).toEqual(["re: mtick", "re: mtick"]);
  }, PATIENTLY);
  child.kill("SIGTERM");
  expect(await exited).toEqual([0, null]);
  expect(log).not.toContain(TOKEN);
});
