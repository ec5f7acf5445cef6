import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { createGateway } from "../../src/index.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { tempDir } from "../support/temp.ts";
import { deferred } from "../support/waiting.ts";

export const OPEN = { dmPolicy: "open", groupPolicy: "open" } as const;

/** Answers with every message of the user's that it was shown, so that a reply tells which session it came from. */
export function recall({ messages }) {
  const ownWords = (content) => content.split(/\n\[(?:In reply|Said earlier)/)[0];
  const said = messages.filter(({ role }) => role === "user").map(({ content }) => /\S+$/.exec(ownWords(content))?.[0]);
  return `heard ${said.join(" ")}`;
}

export function gate() {
  const { resolve: open, promise: opened } = deferred();
  return { open, opened };
}

/** A gateway on the file store with real adapters, and the means to watch, slow and kill it. */
export async function run(adapters, { agent = recall as any, stateDir = tempDir(), failing = false, ...rest } = {}) {
  const logged: string[] = [];
  const turns: any[] = [];
  const receipts: string[] = [];
  const killed = gate();
  let dead = false;
  const gateway = createGateway({
    agent: (turn) => (turns.push(turn), agent(turn, killed.opened)),
    logger: recordingLogger(logged),
    api: false,
    stateDir,
    ...rest,
  });
  const running = {
    gateway,
    stateDir,
    logged,
    turns,
    receipts,
    received: [] as any[],
    results: [] as any[],
    moves: [] as string[][],
    /** Runs before each message is stored: it can hold the message up, or throw. */
    beforeStoring: undefined as undefined | (() => unknown),

    /** Stops cleanly and returns the rows. */
    async rows() {
      await gateway.close();
      return JSON.parse(readFileSync(join(stateDir, "agents/main/sessions/sessions.json"), "utf8"));
    },

    /** Returns the state as a kill would leave it. Nothing more is sent, and the agent's second argument resolves. */
    async kill() {
      dead = true;
      const image = tempDir();
      cpSync(stateDir, image, { recursive: true, filter: (path) => !path.endsWith(".held") });
      killed.open();
      await gateway.close();
      return image;
    },
  };
  onTestFinished(() => {
    dead = true;
    killed.open();
    return gateway.close();
  });

  const watch = (adapter) => {
    const listen = adapter.listen.bind(adapter);
    adapter.listen = (host) =>
      listen({
        ...host,
        chatMoved: (from, to) => host.chatMoved(from, to).then(() => running.moves.push([from, to])),
        async receive(message) {
          running.received.push(message);
          if (running.beforeStoring) await running.beforeStoring();
          const receipt = await host.receive(message);
          receipts.push(receipt);
          return receipt;
        },
      });
    for (const method of ["send", "edit", "remove"]) {
      const call = adapter[method].bind(adapter);
      adapter[method] = async (...args) => (dead ? undefined : call(...args));
    }
    return adapter;
  };
  running.results = await Promise.all([adapters].flat().map((adapter) => gateway.connect(watch(adapter))));
  if (!failing) for (const result of running.results) expect(result).toMatchObject({ ok: true });
  return running;
}

/** Prose and a code block, 12,000 characters in all, with every line numbered. */
export const LONG_LINES = Array.from({ length: 400 }, (_, i) => `const value${i} = compute(${i}); //`);
export const LONG_REPLY = `Here it is:\n\n\`\`\`ts\n${LONG_LINES.join("\n")}\n\`\`\`\n\nThe end.`;

export function expectLongReply(texts: string[], limit: number) {
  expect(LONG_REPLY.length).toBeGreaterThan(12_000);
  for (const text of texts) {
    expect(text.length).toBeLessThanOrEqual(limit);
    expect(text.split("```").length % 2).toBe(1);
  }
  expect(texts.flatMap((text) => text.split("\n")).filter((line) => line.startsWith("const"))).toEqual(LONG_LINES);
}

export const MODELS = {
  models: {
    providers: {
      local: {
        api: "openai-completions",
        baseUrl: "http://127.0.0.1/never-called",
        models: [{ id: "model-a" }, { id: "model-b" }],
      },
    },
  },
  agents: { defaults: { model: "local/model-a" } },
};

/** A gateway that does not hold the bot's socket until `lead` is called, which returns the way to stop again. */
export function standby(clock = systemClock) {
  let work;
  const received: any[] = [];
  return {
    received,
    clock,
    signal: new AbortController().signal,
    log: console,
    chatMoved: async () => {},
    report() {},
    receive: async (message) => (received.push(message), "stored" as const),
    exclusively: (exclusive) => void (work = exclusive),
    lead() {
      const leading = new AbortController();
      const ended = work(leading.signal);
      const stop = () => (leading.abort(), ended);
      onTestFinished(stop);
      return stop;
    },
  };
}

export const textsOf = (rig) => rig.sent.map(({ text }) => text);
