// Black-box benchmark of a chat gateway against the fake Telegram and the fake model (Linux only).
//
//   node bench/end-to-end.mjs --kind hawser|floor|openclaw --cmd "<command that runs the CLI>"
//                  [--sessions N] [--json] [--keep] [--samples 15] [--idle 15]
//                  [--users 10,200] [--seconds 20] [--drain 180] [--streaming]
//
// Run OpenClaw only where nothing but loopback exists:
//   unshare -rn sh -c 'ip link set lo up && node bench/end-to-end.mjs ...'
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { startModel } from "../test/rig/model.mjs";
import { startTelegram } from "../test/rig/telegram.mjs";
import { BIN } from "../test/support/bin.mjs";
import { freePort } from "../test/support/ports.mjs";

const isLate = (version) => /2026\.(?:[6-9]|1\d)\.|20(?:2[7-9]|[3-9]\d)\./.test(version); // measured: 2026.5.20 and 2026.9.6

// Everything that differs between the programs under test.
export const KINDS = {
  floor: {
    cmd: `"${process.execPath}" "${fileURLToPath(new URL("floor.mjs", import.meta.url))}"`,
    start: (at) => [at.config],
  },
  hawser: {
    cmd: `"${process.execPath}" "${BIN}"`,
    start: (at) => ["start", "--config", at.config, "--state-dir", at.state],
    list: (at) => ["sessions", "--json", "--config", at.config, "--state-dir", at.state],
  },
  openclaw: {
    start: () => ["gateway", "run"],
    list: () => ["sessions", "--json"], // the newest 100 rows
    listAll: () => ["sessions", "--json", "--limit", "all"],
    version: ["--version"],
    // Run once before measuring. Without a saved plugin index, 2026.5 spends twice the CPU per turn.
    prepare: (version, sessions) => [
      ["plugins", "registry", "--refresh"],
      ...(sessions && isLate(version) ? [["doctor", "--session-sqlite", "import", "--session-sqlite-all-agents"]] : []),
    ],
    env: (at) => ({
      OPENCLAW_STATE_DIR: at.state,
      OPENCLAW_CONFIG_PATH: at.config,
      OPENCLAW_NO_RESPAWN: "1",
      OPENCLAW_OFFLINE: "1",
      DO_NOT_TRACK: "1",
      OPENCLAW_NO_AUTO_UPDATE: "1",
      OPENCLAW_DISABLE_BONJOUR: "1",
      OPENCLAW_SKIP_CANVAS_HOST: "1",
      OPENCLAW_SKIP_GMAIL_WATCHER: "1",
    }),
    // Nothing that reaches outward, and the fastest reasonable settings.
    config: (at, version) => ({
      update: { checkOnStart: false },
      discovery: { mdns: { mode: "off" } },
      models: { mode: "replace", [isLate(version) ? "catalogRefresh" : "pricing"]: { enabled: false } },
      gateway: {
        mode: "local",
        bind: "loopback",
        auth: { mode: "token", token: randomUUID() },
        controlUi: { enabled: false },
      },
      browser: { enabled: false },
      cron: { enabled: false },
      channels: { telegram: { enabled: true } },
      plugins: { allow: ["telegram"], entries: { telegram: { enabled: true } }, slots: { memory: "none" } },
      tools: { profile: "minimal" },
      commands: { nativeSkills: false },
      messages: { inbound: { debounceMs: 0 } },
      logging: { level: "warn", consoleLevel: "warn", file: join(at.dir, "openclaw.log") },
      agents: {
        defaults: {
          workspace: join(at.state, "workspace"),
          skipBootstrap: true,
          skills: [],
          maxConcurrent: 200,
          typingMode: "never",
          heartbeat: { every: "0m" },
        },
      },
    }),
  },
};

const isObject = (v) => v && typeof v === "object" && !Array.isArray(v);
const merge = (a, b) =>
  isObject(a) && isObject(b) ? { ...a, ...Object.fromEntries(Object.keys(b).map((k) => [k, merge(a[k], b[k])])) } : b;
const round = (n) => Math.round(n * 100) / 100;
export const quantile = (list, q) => round([...list].sort((a, b) => a - b)[Math.ceil(list.length * q) - 1]);

/** Memory and CPU time of a process and all its descendants. */
export function usage(pid) {
  const total = { rssMb: 0, peakMb: 0, cpuMs: 0 };
  try {
    const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
    const mb = (field) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) / 1024;
    const ticks = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").pop().split(" ").slice(11, 15);
    Object.assign(total, { rssMb: mb("VmRSS"), peakMb: mb("VmHWM"), cpuMs: ticks.reduce((sum, t) => sum + t * 10, 0) });
    for (const child of childrenOf(pid)) for (const [key, value] of Object.entries(usage(child))) total[key] += value;
  } catch {
    /* it exited while being read */
  }
  return total;
}

const childrenOf = (pid) =>
  fs.readdirSync("/proc").filter((entry) => {
    try {
      return (
        /^\d+$/.test(entry) &&
        fs.readFileSync(`/proc/${entry}/stat`, "utf8").split(") ").pop().split(" ")[1] === String(pid)
      );
    } catch {
      return false;
    }
  });

/** Writes `count` direct-chat rows and their header-only transcripts. */
export function seed(state, count) {
  const dir = join(state, "agents/main/sessions");
  fs.mkdirSync(dir, { recursive: true });
  const store = {};
  for (let i = 0; i < count; i++) {
    const sessionId = randomUUID(),
      peer = 500_000_000 + i,
      to = `telegram:${peer}`,
      at = Date.now() - 60_000 - i * 1000;
    const sessionFile = join(dir, `${sessionId}.jsonl`);
    fs.writeFileSync(
      sessionFile,
      `${JSON.stringify({ type: "session", version: 3, id: sessionId, timestamp: new Date(at).toISOString(), cwd: join(state, "workspace") })}\n`,
    );
    store[`agent:main:telegram:direct:${peer}`] = {
      sessionId,
      sessionFile,
      updatedAt: at,
      sessionStartedAt: at,
      lastInteractionAt: at,
      systemSent: true,
      abortedLastRun: false,
      chatType: "direct",
      deliveryContext: { channel: "telegram", to, accountId: "default" },
      lastChannel: "telegram",
      lastTo: to,
      lastAccountId: "default",
      origin: {
        label: `User${peer} id:${peer}`,
        provider: "telegram",
        surface: "telegram",
        chatType: "direct",
        from: to,
        to,
        accountId: "default",
      },
      modelProvider: "rig",
      model: "echo",
      contextTokens: 200_000,
      inputTokens: 1200,
      outputTokens: 40,
      totalTokens: 1200,
      totalTokensFresh: true,
      compactionCount: 0,
    };
  }
  fs.writeFileSync(join(dir, "sessions.json"), JSON.stringify(store, null, 2));
}

/** A scratch state directory, both fakes, a config that joins them, and ways to run the CLI there. */
export async function setUp({ kind: name, cmd = KINDS[name].cmd, config: overrides = {}, model: modelOptions }) {
  const kind = KINDS[name];
  const dir = fs.mkdtempSync(join(tmpdir(), "rig-"));
  const at = { dir, state: join(dir, "state"), config: join(dir, "config.json"), log: join(dir, "gateway.log") };
  fs.mkdirSync(at.state, { mode: 0o700 });
  const env = {
    PATH: process.env.PATH,
    TZ: process.env.TZ,
    HOME: dir,
    TMPDIR: dir,
    NODE_COMPILE_CACHE: join(tmpdir(), "rig-compile-cache"),
    ...kind.env?.(at),
  };
  const launch = (args, options) => spawn("sh", ["-c", `exec ${cmd} "$@"`, "sh", ...args], { env, ...options });

  async function cli(args) {
    const began = performance.now();
    const child = launch(args, { stdio: ["ignore", "pipe", "pipe"], timeout: 300_000, killSignal: "SIGKILL" });
    const result = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => {
        result[stream] += text;
      });
    const [code] = await once(child, "close");
    return { ...result, code, ms: performance.now() - began };
  }

  const [telegram, model] = await Promise.all([startTelegram(), startModel(modelOptions)]);
  const config = {
    session: { dmScope: "per-channel-peer", maintenance: { maxEntries: 1_000_000 } },
    channels: { telegram: { ...telegram.config, dmPolicy: "open", allowFrom: ["*"], streaming: { mode: "off" } } },
    models: {
      providers: {
        rig: {
          baseUrl: model.baseUrl,
          apiKey: "none",
          api: "openai-completions",
          models: ["echo", "echo-two"].map((id) => ({ id, name: id, contextWindow: 200_000 })),
        },
      },
    },
    agents: { defaults: { model: { primary: "rig/echo" } } },
    gateway: { port: await freePort() },
  };
  const version = kind.version && (await cli(kind.version)).stdout.trim();
  fs.writeFileSync(
    at.config,
    JSON.stringify([config, kind.config?.(at, version) ?? {}, overrides].reduce(merge), null, 2),
    { mode: 0o600 },
  );

  let gateway, exited;
  const signal = (name) => {
    try {
      process.kill(-gateway.pid, name);
    } catch {
      /* not running */
    }
  };
  process.once("exit", () => signal("SIGKILL"));

  function start() {
    const log = fs.openSync(at.log, "a");
    gateway = launch(kind.start(at), { stdio: ["ignore", log, log], detached: true });
    fs.closeSync(log);
    exited = once(gateway, "exit");
    return { pid: gateway.pid, exited };
  }

  async function stop(name = "SIGTERM") {
    signal(name);
    await Promise.race([exited, sleep(10_000, null, { ref: false })]);
    signal("SIGKILL");
    await exited;
    gateway = null;
  }

  async function close({ keep } = {}) {
    await stop("SIGKILL");
    await Promise.all([telegram.close(), model.close()]);
    if (!keep) fs.rmSync(dir, { recursive: true, force: true });
  }

  return { kind, at, version, telegram, model, cli, start, stop, close };
}

async function measure(rig, { sessions, seconds, users, samples, idle, drain }, out) {
  const { kind, at, telegram, model } = rig;
  let marker = 0;
  async function roundTrip(user, text, expect, timeoutMs = 180_000) {
    const began = performance.now(),
      to = String(user);
    telegram.dm(user, text);
    await telegram.next((m) => m.to === to && expect(m.text), timeoutMs);
    return performance.now() - began;
  }
  const status = (user) => roundTrip(user, "/status", (text) => text.includes("echo")); // it must name the model
  const turn = (user, timeoutMs) => {
    const tag = `m${++marker}`;
    return roundTrip(user, `hello #${tag}`, (text) => text.endsWith(`re: ${tag}`), timeoutMs);
  };

  if (sessions) seed(at.state, sessions);
  for (const args of kind.prepare?.(rig.version, sessions) ?? []) {
    const result = await rig.cli(args);
    if (result.code !== 0) throw new Error(`${args.join(" ")} failed: ${result.stdout}${result.stderr}`);
    (out.prepareMs ??= {})[args[0]] = round(result.ms);
  }

  // Before any traffic, so that the store holds exactly the seeded rows.
  for (const [name, repeats] of [
    ["list", 3],
    ["listAll", 1],
  ]) {
    if (!kind[name]) continue;
    const runs = [];
    for (let i = 0; i < repeats; i++) runs.push(await rig.cli(kind[name](at)));
    const failed = runs.find((run) => run.code !== 0);
    if (failed) throw new Error(`sessions --json failed (${failed.code}): ${failed.stderr}`);
    const listed = JSON.parse(runs[0].stdout);
    out[name] = {
      p50: quantile(
        runs.map((run) => run.ms),
        0.5,
      ),
      rows: (listed.sessions ?? listed).length,
    };
  }

  let pid, alive;
  const starts = [];
  for (let i = 0; i < 3; i++) {
    if (pid) await rig.stop();
    const gateway = rig.start();
    const died = gateway.exited.then(([code, signal]) => {
      throw new Error(`the gateway exited (${code ?? signal}):\n${fs.readFileSync(at.log, "utf8").slice(-2000)}`);
    });
    pid = gateway.pid;
    alive = (work) => Promise.race([work, died]);
    starts.push({ ms: round(await alive(status(998 + i))), cpuMs: usage(pid).cpuMs });
  }
  out.firstStatus = {
    p50: quantile(
      starts.map((s) => s.ms),
      0.5,
    ),
    cpuMs: quantile(
      starts.map((s) => s.cpuMs),
      0.5,
    ),
    runs: starts.map((s) => s.ms),
  };
  await sleep(idle * 1000); // long enough for the runtime to hand back start-up garbage
  out.idleRssMb = round(usage(pid).rssMb);

  // One user, one message at a time. The pause keeps a one-send-per-second-per-chat limiter out of the figure.
  async function series(send, count, pauseMs) {
    const times = [],
      before = usage(pid).cpuMs,
      deadline = performance.now() + 1.5 * seconds * 1000;
    while (times.length < count && (times.length < 3 || performance.now() < deadline)) {
      if (pauseMs) await sleep(pauseMs);
      times.push(await alive(send(1000)));
    }
    return {
      p50: quantile(times, 0.5),
      p99: quantile(times, 0.99),
      cpuMs: round((usage(pid).cpuMs - before) / times.length),
      n: times.length,
    };
  }
  out.status = await series(status, samples, 1100);
  out.statusNoPause = await series(status, 4, 0);
  out.firstTurnMs = round(await alive(turn(1000)));
  const toModel = []; // the inbound half alone, which no send limiter touches
  out.turn = await series(
    async (user) => {
      const sentAt = Date.now(),
        ms = await turn(user);
      toModel.push(model.requests.at(-1).at - sentAt);
      return ms;
    },
    samples,
    1100,
  );
  out.turn.toModelP50 = quantile(toModel, 0.5);

  // Closed loop: each user sends again once answered. New turns stop at the deadline; those
  // in flight get `drain` seconds to finish, and the rate is taken over the whole span.
  async function load(users) {
    const began = performance.now(),
      deadline = began + seconds * 1000,
      before = usage(pid).cpuMs,
      times = [];
    let started = 0;
    await alive(
      Promise.allSettled(
        Array.from({ length: users }, async (_, i) => {
          while (started < 20_000 && performance.now() < deadline) {
            started++;
            times.push(await turn(2000 + i, deadline + drain * 1000 - performance.now()));
          }
        }),
      ),
    );
    const span = (performance.now() - began) / 1000,
      after = usage(pid),
      unanswered = started - times.length;
    peak = Math.max(peak, after.peakMb);
    return {
      turns: times.length,
      unanswered,
      seconds: round(span),
      turnsPerSecond: round(times.length / span),
      cpuMsPerTurn: unanswered ? null : round((after.cpuMs - before) / times.length), // unfinished turns would inflate it
      p50: quantile(times, 0.5),
      p99: quantile(times, 0.99),
      peakRssMb: round(peak),
    };
  }
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, usage(pid).rssMb);
  }, 500).unref();
  for (const count of users) out[`load${count}`] = await load(count);
  clearInterval(sampler);
  out.peakRssMb = round(peak);
}

if (process.argv[1] && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const text = (value) => ({ type: "string", default: value });
  const { values: args } = parseArgs({
    options: {
      kind: { type: "string" },
      cmd: { type: "string" },
      json: { type: "boolean" },
      keep: { type: "boolean" },
      streaming: { type: "boolean" },
      sessions: text("0"),
      seconds: text("20"),
      users: text("10,200"),
      drain: text("180"),
      samples: text("15"),
      idle: text("15"),
    },
  });
  if (!KINDS[args.kind] || !(args.cmd ?? KINDS[args.kind].cmd)) {
    console.error(
      'usage: node bench/end-to-end.mjs --kind hawser|floor|openclaw --cmd "<command>" [--sessions N] [--json]',
    );
    process.exit(2);
  }
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => process.exit(1));
  const options = Object.fromEntries(
    ["sessions", "seconds", "samples", "idle", "drain"].map((name) => [name, Number(args[name])]),
  );
  options.users = args.users.split(",").map(Number);
  const config = args.streaming ? { channels: { telegram: { streaming: { mode: "partial" } } } } : {};
  const rig = await setUp({ kind: args.kind, cmd: args.cmd, config, model: { keepBodies: false } });
  const out = { kind: args.kind, version: rig.version, sessions: options.sessions, dir: args.keep && rig.at.dir };
  await measure(rig, options, out).catch((error) => {
    out.error = error.message;
  });
  await rig.close(args);
  if (args.json) console.log(JSON.stringify(out));
  else
    for (const [key, value] of Object.entries(out))
      if (value !== undefined) console.log(key.padEnd(16), isObject(value) ? JSON.stringify(value) : value);
  process.exit(out.error ? 1 : 0);
}
