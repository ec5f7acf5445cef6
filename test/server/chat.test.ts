// `hawser chat`, built, with its input piped.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { findGateway } from "../../src/server/client.ts";
import { FakeChannel, FakeClock } from "../../src/testing/index.ts";
import { BIN } from "../support/bin.mjs";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { dm, running } from "./support.ts";

function hawserChat(stateDir: string, ...args: string[]) {
  const env = { HOME: tempDir() };
  const child = spawn(process.execPath, [BIN, "chat", "--state-dir", stateDir, ...args], {
    env,
    cwd: env.HOME,
  });
  onTestFinished(() => void child.kill());
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  const attached = () => eventually(() => expect(output.stderr).toContain("http://127.0.0.1:"));
  return { folder: env.HOME, child, output, ended, attached, pipe: (text: string) => (child.stdin.end(text), ended) };
}

it("runs a gateway with no config, answers each line and stops it", async () => {
  const stateDir = tempDir();
  const { code, stdout, stderr } = await hawserChat(stateDir).pipe("hello\r\n\n/new and again\n/status");
  expect(stdout).toMatch(/^You said: hello\n[^]*New session[^]*You said: and again\n[^]*Model: offline\/echo/);
  expect(stderr).toMatch(/Page .*http:\/\/127\.0\.0\.1:\d+\/#/);
  expect(code).toBe(0);
  expect(await findGateway(stateDir)).toBeUndefined();
});

it("starts again after a crash, with the same history", async () => {
  const stateDir = tempDir();
  const first = hawserChat(stateDir);
  first.child.stdin.write("before\n");
  await eventually(() => expect(first.output.stdout).toContain("before"));
  first.child.kill("SIGKILL");
  await first.ended;
  expect(await hawserChat(stateDir).pipe("/export\n")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("You said: before"),
  });
});

it("joins a running gateway, prints only replies, and disarms escapes", async () => {
  const agent = ({ text }: { text: string }) => (text === "quiet" ? "" : `\x1b]0;title\x07\x9b2J${text}\r!`);
  const { stateDir } = await running({ agent });
  const { code, stdout } = await hawserChat(stateDir).pipe("one\nquiet\ntwo\n");
  expect([code, stdout]).toEqual([0, "�]0;title��2Jone�!\n�]0;title��2Jtwo�!\n"]);
  expect(await findGateway(stateDir)).toBeDefined();
});

it("saves a reply's files in the current folder, never hidden and never over another", async () => {
  const file = (name: string, byte: number) => ({ name, mimeType: "application/zip", data: Buffer.from([255, byte]) });
  const { stateDir } = await running({
    agent: () => ({ files: [file("a.zip", 1), file("a.zip", 2), file(".npmrc", 3)] }),
  });
  const chat = hawserChat(stateDir);
  const { stderr } = await chat.pipe("files\n");
  expect(["a.zip", "a-2.zip", "_npmrc"].map((name) => readFileSync(join(chat.folder, name))[1])).toEqual([1, 2, 3]);
  expect(stderr).toMatch(/Saved .*a-2\.zip/);
});

it("prints a streamed reply once, whole", async () => {
  const clock = new FakeClock();
  async function* agent() {
    yield "first";
    await clock.advance("3s");
    yield " second";
  }
  const { stateDir } = await running({ clock, agent });
  expect((await hawserChat(stateDir).pipe("go\n")).stdout).toBe("first second\n");
});

it("prints replies that come unasked, and fails if the gateway goes first", async () => {
  const { stateDir, gateway } = await running({ config: { owner: ["telegram:1"] } });
  const telegram = new FakeChannel("telegram");
  await gateway.connect(telegram);
  const chat = hawserChat(stateDir);
  await chat.attached();
  await telegram.deliver(dm("1", "/dock-terminal"));
  await telegram.deliver(dm("1", "from afar"));
  await eventually(() => expect(chat.output.stdout).toContain("re: from afar\n"));
  await gateway.close();
  expect(await chat.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("The gateway has stopped.") });
});

it("fails clearly on a bad config", async () => {
  const config = join(tempDir(), "hawser.json5");
  writeFileSync(config, "{ sesion: {} }");
  const ended = await hawserChat(tempDir(), "--config", config).pipe("");
  expect(ended).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("sesion") });
});
