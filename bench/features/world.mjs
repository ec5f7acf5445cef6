// A filled store, a gateway on it, and people to talk to it.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import bolt from "@slack/bolt";
import { Client } from "discord.js";
import { Bot } from "grammy";
import { z } from "zod";
import { discord } from "../../dist/adapters/discord/index.js";
import { slack } from "../../dist/adapters/slack/index.js";
import { telegram } from "../../dist/adapters/telegram/index.js";
import { createGateway, parseConfig } from "../../dist/src/index.js";
import { configuredStore, withStore } from "../../dist/src/store/open.js";
import { ChatUser } from "../../dist/src/testing/chat-user.js";
import { FakeChannel, FakeClock, scriptedModel } from "../../dist/src/testing/index.js";
import { conversation, fillStore, inGroups } from "./fill.mjs";
import { words } from "./texts.mjs";

export const HOOK_TOKEN = "a-token-for-the-benchmark";
export const DAY = 86_400_000;

const BIN = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
const run = promisify(execFile);
const log = { info() {}, warn() {}, error: console.error };

/** The real adapters lend their markup. None of them connects. */
const FORMATS = {
  telegram: telegram(new Bot("1:none")).format,
  discord: discord(new Client({ intents: [] })).format,
  slack: slack(
    new bolt.App({
      token: "none",
      signingSecret: "none",
      tokenVerificationEnabled: false,
      botId: "B1",
      botUserId: "U1",
    }),
  ).format,
  guarded: undefined,
};

/** Strangers must pair on this one. */
const DM_POLICIES = { guarded: "pairing" };

const DOCUMENT = words(200_000);
const TOOLS = {
  lookUp: {
    inputSchema: z.object({ length: z.number(), page: z.number() }),
    execute: ({ length, page }) => DOCUMENT.slice(page, page + length),
  },
  refund: { inputSchema: z.object({}), needsApproval: true, execute: () => "Paid." },
};

/** Counts in `work` the calls to the store, and the rows, entries and names that they return. */
function counted(store, work) {
  async function* counting(items) {
    for await (const item of items) {
      work.itemsRead += Array.isArray(item) ? item.length : 1;
      yield item;
    }
  }
  const lists = ["archives", "holding", "sift", "archivedKeys", "listedArchives", "transcripts", "queue", "lanes"];
  for (const name of ["commit", "row", "rows", "entries", ...lists].filter((member) => store[member])) {
    const call = store[name].bind(store);
    store[name] = (...args) => {
      work.storeCalls++;
      const result = call(...args);
      if (lists.includes(name)) return result.then((list) => ((work.itemsRead += list.length), list));
      return Symbol.asyncIterator in result ? counting(result) : result;
    };
  }
  const latestRows = store.latestRows?.bind(store);
  store.latestRows &&= async (...args) => {
    const found = await latestRows(...args);
    work.storeCalls++;
    work.itemsRead += found.rows.length;
    return found;
  };
  return store;
}

/** The `setup` of a feature that moves the clock, which would start the background work that earlier features left due. */
export const freshGateway = () => ({});

export class World {
  dir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
  stateDir = join(this.dir, "state");
  /** It moves only in features that have a `setup`, so no background work falls into the figures of the others. */
  clock = new FakeClock(Date.now());
  work = { storeCalls: 0, itemsRead: 0 };
  channels = Object.fromEntries(
    Object.entries(FORMATS).map(([name, format]) => [
      name,
      Object.assign(new FakeChannel(name, { dmPolicy: DM_POLICIES[name] ?? "open", groupPolicy: "open" }), { format }),
    ]),
  );
  bystander = this.user("bystander");
  #agents = new Map();
  #ids = 0;
  #setup;
  #tearDown;

  constructor(storeKind, sessions, scale) {
    Object.assign(this, { storeKind, sessions, scale });
  }

  async newDatabase() {
    const [server, name] = [process.env.HAWSER_TEST_POSTGRES, `features_${process.pid}_${this.newId()}`];
    await run(process.env.HAWSER_TEST_POSTGRES_RUN, ["psql", server, "-c", `create database ${name}`]);
    return Object.assign(new URL(server), { pathname: name }).href;
  }

  async fill() {
    if (this.storeKind === "postgres") this.url = await this.newDatabase();
    const linked = Array.from({ length: this.sessions / 20 }, (_, n) => [`p${n}`, [`telegram:l${n}`, `discord:l${n}`]]);
    const models = ["small", "large"].map((id) => ({ id, contextWindow: 200_000, input: ["text", "image"] }));
    this.config = {
      store: { url: this.url },
      owner: ["telegram:owner"],
      session: { identityLinks: Object.fromEntries(linked), maintenance: { maxEntries: this.sessions / 10 } },
      models: { providers: { rig: { baseUrl: "http://127.0.0.1:1/never-called", api: "openai-completions", models } } },
      agents: { defaults: { model: { primary: "rig/small" } } },
      hooks: { token: HOOK_TOKEN, routes: { github: { secret: HOOK_TOKEN, message: "Sum up.", to: "telegram:dev" } } },
      gateway: { port: 0 },
    };
    writeFileSync(join(this.dir, "config.json"), JSON.stringify(this.config), { mode: 0o600 });
    const store = configuredStore(parseConfig(this.config), this.stateDir);
    const host = { clock: this.clock, log, laneChanged() {}, recordsChanged() {} };
    await withStore(store, host, () => fillStore(store, this.sessions, this.clock.now()));

    await this.start();
    const at = new Date(this.clock.now() + DAY);
    await inGroups(this.sessions / 2, (n) => this.gateway.send(`telegram:${500_000_000 + n}`, words(12), { at }));
    await inGroups(this.sessions / 50, () => this.withOpenApproval(), 20);
    await this.stop();
    if (this.url) await run(process.env.HAWSER_TEST_POSTGRES_RUN, ["psql", this.url, "-c", "analyze"]);
  }

  /**
   * A `setup` is for features that would change the figures of the others, so the gateway restarts when it changes.
   * It returns more `config` and `options`, a `plugin` that gets the gateway, and `tearDown`.
   */
  async start(setup) {
    if (this.gateway && setup === this.#setup) return;
    await this.stop();
    const added = (await setup?.(this)) ?? {};
    [this.#setup, this.#tearDown] = [setup, added.tearDown];
    const { stateDir, clock } = this;
    const config = { ...this.config, ...added.config };
    this.store = counted(configuredStore(parseConfig(config), stateDir), this.work);
    const cart = z.object({ cart: z.array(z.string()).default([]) });
    this.gateway = createGateway({
      config,
      stateDir,
      clock,
      store: this.store,
      logger: log,
      tools: TOOLS,
      state: { session: cart, person: cart },
      agent: (turn) => (turn.kind === "compact" ? words(200) : (this.#agents.get(turn.origin.peerId)?.(turn) ?? "ok")),
      ...added.options,
    });
    added.plugin?.(this.gateway);
    await Promise.all([this.gateway.ready, ...Object.values(this.channels).map((each) => this.gateway.connect(each))]);
    await this.bystander.says("/status");
  }

  async stop() {
    await this.gateway?.close();
    await this.#tearDown?.();
    this.gateway = this.#tearDown = undefined;
  }

  async close() {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  newId() {
    return `u${++this.#ids}`;
  }

  /** The stand-ins look through all their messages at each new one. */
  forgetLastRun() {
    for (const channel of Object.values(this.channels)) {
      channel.messages = [];
      channel.files.clear();
    }
    this.#agents.clear();
  }

  /** `agent` answers them in place of the usual "ok". */
  user(id = this.newId(), { channel = "telegram", agent } = {}) {
    if (agent) this.#agents.set(id, agent);
    const origin = { chatType: "direct", peerId: id, chatId: id };
    const user = new ChatUser(this.channels[channel], origin, id, () => this.gateway.idle());
    return Object.assign(user, { id, account: `${channel}:${id}`, key: `${channel}:direct:${id}` });
  }

  /** Someone whose conversation is stored already. */
  async regular({ agent, ...history } = {}) {
    const user = this.user(this.newId(), { agent });
    await this.store.commit(conversation(user.id, { at: this.clock.now(), turns: 20, earlier: 3, ...history }));
    return user;
  }

  async withOpenApproval() {
    const user = this.user(this.newId(), { agent: scriptedModel([{ calls: [{ name: "refund" }] }, "Done.", "Done."]) });
    await user.says("Please refund my order.");
    return user;
  }

  /** Someone who waits to be let in, with their `code`. */
  async stranger() {
    const user = this.user(this.newId(), { channel: "guarded" });
    const [code] = /\b[A-Z\d]{8}\b/.exec(await user.says("hello"));
    return Object.assign(user, { code });
  }

  /** Resolves with what the program printed, and has it as `child` meanwhile. */
  cli(args, { stateDir = this.stateDir, config = join(this.dir, "config.json"), input } = {}) {
    const options = { env: { HOME: this.dir }, maxBuffer: Infinity };
    const running = run(process.execPath, [BIN, ...args, "--config", config, "--state-dir", stateDir], options);
    const { child } = running;
    child.stdin.end(input);
    const printed = running.then(({ stdout }) => stdout);
    return Object.assign(printed, { child });
  }
}
