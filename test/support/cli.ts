// Runs the built CLI as real child processes, each test in a home folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startModel } from "../rig/model.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { BIN } from "./bin.mjs";
import { tempDir } from "./temp.ts";
import { eventually } from "./waiting.ts";

export const DAY = 86_400_000;

/** With a config, it is written to the default place. */
export function newHome(config?: object) {
  const dir = tempDir();
  const stateDir = join(dir, ".hawser");
  const configPath = join(stateDir, "hawser.json5");
  const sessionsDir = join(stateDir, "agents/main/sessions");
  const env: Record<string, string | undefined> = { PATH: process.env.PATH, HOME: dir, TZ: "UTC" };
  const children = [];
  onTestFinished(async () => {
    await Promise.all(children.map((child) => child.stop("SIGKILL")));
  });

  function launch(...args: string[]) {
    const process_ = spawn(process.execPath, [BIN, ...args], { env, stdio: ["ignore", "pipe", "pipe"] });
    const ended = once(process_, "close").then(([code]) => ({ code, stdout: child.stdout, stderr: child.stderr }));
    const child = {
      process: process_,
      stdout: "",
      stderr: "",
      ended,
      stop: (signal: NodeJS.Signals = "SIGTERM") => (process_.kill(signal), ended),
    };
    for (const name of ["stdout", "stderr"])
      process_[name].setEncoding("utf8").on("data", (text) => (child[name] += text));
    children.push(child);
    return child;
  }

  const home = {
    dir,
    stateDir,
    configPath,
    sessionsDir,
    env,
    launch,
    run: (...args: string[]) => launch(...args).ended,
    /** What a command that must succeed prints with --json. */
    async json(...args: string[]) {
      const { code, stdout, stderr } = await home.run(...args, "--json");
      expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
      return JSON.parse(stdout);
    },
    /** Resolves once the gateway's API is up. */
    async start() {
      const gateway = launch("start");
      await eventually(() => expect(gateway.stdout, gateway.stderr).toContain("Page"));
      return gateway;
    },
    configure(content: object | string | Buffer) {
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
      const text = typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content);
      writeFileSync(configPath, text, { mode: 0o600 });
    },
    /** Writes a store in OpenClaw's layout. Each row gets a transcript in which the user says "about <key>". */
    seed(rows: Record<string, object>, { transcripts = true } = {}) {
      mkdirSync(sessionsDir, { recursive: true, mode: 0o700 });
      const write = (name, text) => writeFileSync(join(sessionsDir, name), text, { mode: 0o600 });
      const stored = Object.entries(rows).map(([rest, fields], index) => {
        const key = `agent:main:${rest}`;
        const row = { sessionId: `s${index}`, updatedAt: Date.now() - index * 1000, ...fields };
        const timestamp = new Date(row.updatedAt).toISOString();
        const entries = [
          { type: "session", version: 3, id: row.sessionId, timestamp, sessionKey: key },
          { type: "message", id: "e1", parentId: null, timestamp, message: { role: "user", content: `about ${rest}` } },
        ];
        if (transcripts) write(`${row.sessionId}.jsonl`, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
        return [key, row];
      });
      write("sessions.json", JSON.stringify(Object.fromEntries(stored)));
    },
    /** Every file and folder, with its content. */
    snapshot() {
      return readdirSync(dir, { recursive: true, encoding: "utf8" })
        .sort()
        .map((name) => [name, statSync(join(dir, name)).isFile() && readFileSync(join(dir, name), "utf8")]);
    },
  };
  if (config) home.configure(config);
  return home;
}

/** A home whose config joins the stand-ins for Telegram and a model. */
export async function homeWithBot(policy: object = { dmPolicy: "open" }, more: object = {}) {
  const [telegram, model] = await Promise.all([startTelegram(), startModel()]);
  onTestFinished(() => telegram.close().then(() => model.close()));
  const config = {
    session: { reset: { mode: "none" } },
    channels: { telegram: { ...telegram.config, streaming: { mode: "off" }, ...policy } },
    models: { providers: { rig: { baseUrl: model.baseUrl, models: [{ id: "echo", contextWindow: 32_000 }] } } },
    ...more,
  };
  const heard = async (chat, text: string) =>
    (await telegram.next((sent) => sent.to === String(chat) && sent.text.includes(text), 30_000)).text;
  return {
    ...newHome(config),
    config,
    telegram,
    model,
    heard,
    /** Sends a DM tagged `tag`, and waits for the model's answer to it. */
    turn: (user: number, tag: string) => (telegram.dm(user, `hello #${tag}`), heard(user, `re: ${tag}`)),
    /** The tags in the last request to the model. */
    lastTags: () => JSON.stringify(model.requests.at(-1).messages).match(/(?<=#)m\w+/g),
  };
}
