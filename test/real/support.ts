import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { startTelegram } from "../rig/telegram.mjs";
import { newHome } from "../support/cli.ts";

// The coding agents would call home, and the servers below take fixed ports.
if (!process.env.HAWSER_REAL_DIR || Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("These tests run only in a network namespace that has only loopback. Use: npm run test:real");

export const downloaded = (path: string) => resolve(process.env.HAWSER_REAL_DIR!, path);
export const patiently = <Result>(check: () => Result) => vi.waitFor(check, { timeout: 240_000, interval: 200 });

/** Resolves once `address` answers. */
export async function startProgram(program: string, args: string[], address: string, env: object = {}) {
  const child = spawn(downloaded(program), args, { env: { PATH: process.env.PATH, ...env } });
  const ended = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const stop = () => (child.kill(), ended.then(() => {}));
  const answers = patiently(async () => expect(child.exitCode !== null || (await fetch(address)).ok).toBe(true));
  await answers.catch(stop);
  if (child.exitCode !== null || child.killed) throw new Error(`${program} did not start:\n${log}`);
  return { log: () => log, stop };
}

const CHAT = `{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

/** SmolLM2-135M was not trained to call tools. Shown two examples, it copies the form. */
const CHAT_WITH_TOOLS = `<|im_start|>system
Call a tool to answer. Tools: {{ range .Tools }}{{ .Function.Name }} {{ end }}<|im_end|>
<|im_start|>user
[Mon 2030-01-07 12:00 UTC+0] Is there any tea?<|im_end|>
<|im_start|>assistant
{"name": "shop__stock", "arguments": {"item": "tea"}}<|im_end|>
<|im_start|>user
[Mon 2030-01-07 12:00 UTC+0] Is there any soap?<|im_end|>
<|im_start|>assistant
{"name": "shop__stock", "arguments": {"item": "soap"}}<|im_end|>
{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
The tool says: {{ .Content }}. Say that in words.<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`;

/** Ollama at its usual address, with the one model under three names. */
export async function startOllama() {
  const env = {
    HOME: downloaded("ollama"),
    OLLAMA_CONTEXT_LENGTH: "2048",
    OLLAMA_MAX_LOADED_MODELS: "1",
    OLLAMA_DEBUG: "1",
  };
  mkdirSync(env.HOME, { recursive: true });
  const server = await startProgram("programs/ollama/bin/ollama", ["serve"], "http://127.0.0.1:11434", env);
  const create = (name: string, ...lines: string[]) => {
    const file = join(env.HOME, `${name}.Modelfile`);
    writeFileSync(file, lines.join("\n"));
    execFileSync(downloaded("programs/ollama/bin/ollama"), ["create", name, "-f", file], { env, stdio: "pipe" });
  };
  const settings = ["num_thread 1", "top_k 1", "repeat_penalty 1", "stop <|im_end|>"].map(
    (each) => `PARAMETER ${each}`,
  );
  try {
    const { ok } = await fetch("http://127.0.0.1:11434/api/show", { method: "POST", body: '{"model":"smol"}' });
    create("smol", `FROM ${ok ? "smol" : downloaded("smol")}`, `TEMPLATE """${CHAT}"""`, ...settings);
    create("narrow", "FROM smol", "PARAMETER num_ctx 768");
    create("handy", "FROM smol", `TEMPLATE """${CHAT_WITH_TOOLS}"""`);
  } catch (error) {
    await server.stop();
    throw error;
  }
  return server;
}

/** The weights as Ollama converted them, which llama.cpp reads too. */
export function weights() {
  const manifest = downloaded("ollama/.ollama/models/manifests/registry.ollama.ai/library/smol/latest");
  const { digest } = JSON.parse(readFileSync(manifest, "utf8")).layers.find(({ mediaType }) =>
    mediaType.endsWith(".model"),
  );
  return downloaded(`ollama/.ollama/models/blobs/${digest.replace(":", "-")}`);
}

/** `hawser start`, with the owner writing from the stand-in for Telegram. */
export async function startBot(config: object, { home = newHome(), streaming = "off" } = {}) {
  const telegram = await startTelegram();
  onTestFinished(() => telegram.close());
  const channels = { telegram: { ...telegram.config, streaming: { mode: streaming } } };
  home.configure({ owner: ["telegram:1"], session: { reset: { mode: "none" } }, channels, ...config });
  const gateway = await home.start();
  onTestFinished(async () => {
    await gateway.stop();
  });
  return {
    telegram,
    gateway,
    home,
    /** All that came back, once nothing is left to do. */
    async says(text: string, options?: object) {
      const before = telegram.sent.length;
      telegram.dm(1, text, options);
      await patiently(() => expect(telegram.sent.length, gateway.stderr).toBeGreaterThan(before));
      await patiently(async () => expect((await home.json("status")).queued).toEqual({ messages: 0, replies: 0 }));
      const answer = telegram.sent
        .slice(before)
        .map((sent) => sent.text)
        .join("\n");
      process.stdout.write(`    you  ${text.slice(0, 100)}\n    bot  ${JSON.stringify(answer.slice(0, 400))}\n`);
      return answer;
    },
    /** Stops the gateway, and gives the entries of its open sessions. */
    async transcript() {
      await gateway.stop();
      const files = readdirSync(home.sessionsDir).filter((name) => name.endsWith(".jsonl"));
      const lines = files.flatMap((name) => readFileSync(join(home.sessionsDir, name), "utf8").trim().split("\n"));
      return lines.map((line) => JSON.parse(line));
    },
  };
}
