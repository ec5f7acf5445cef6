import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ConfigInput, Turn } from "hawser";
import { type Chat, chat, type ChatOptions, type ChatUser } from "hawser/testing";
import { onTestFinished } from "vitest";
import { tempDir } from "./temp.ts";
import { deferred } from "./waiting.ts";

export const ALICE_LINKED = { identityLinks: { alice: ["telegram:1", "discord:2", "slack:U3"] } };

export const MODELS: ConfigInput = {
  models: {
    providers: {
      vendor: {
        baseUrl: "http://127.0.0.1:1",
        models: [
          { id: "model-a", contextWindow: 150_000 },
          { id: "model-b", contextWindow: 1_000_000 },
          { id: "model-c", contextWindow: 200_000 },
        ],
      },
    },
  },
  agents: { defaults: { model: "vendor/model-a", models: { "vendor/model-b": { alias: "fast" } } } },
};

export async function startChat(config?: ConfigInput, options?: ChatOptions) {
  const started = await chat(config, options);
  onTestFinished(() => started.gateway.close({ drainMs: 0 }));
  return started;
}

/** All that the agent was given in its last turn. */
export function lastPrompt({ turns }: Chat) {
  const { system, messages } = turns.at(-1)!;
  return [system, ...messages.map(({ content }) => content)].join("\n");
}

export async function keysOf({ store }: Chat) {
  const keys: string[] = [];
  for await (const batch of store.rows()) keys.push(...batch.map(([key]) => key));
  return keys.sort();
}

/** An agent that holds every message starting with "slow" until it is released, whatever its signal says. */
export function slowAgent() {
  const started = deferred<Turn>();
  const released = deferred();
  return {
    started: started.promise,
    release: released.resolve,
    agent: async (turn: Turn) => {
      if (turn.text.startsWith("slow")) {
        started.resolve(turn);
        await released.promise;
      }
      return `re: ${turn.text}`;
    },
  };
}

export function stateWithWorkspace(files: Record<string, string>) {
  const stateDir = tempDir();
  mkdirSync(join(stateDir, "workspace"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(stateDir, "workspace", name), text);
  return stateDir;
}

export async function linkCode(user: ChatUser) {
  return /\/link (\w{8})/.exec(await user.says("/link"))![1]!;
}

export async function link(first: ChatUser, second: ChatUser) {
  await second.says(`/link ${await linkCode(first)}`);
  await first.says("/link confirm");
  return second.says("/link confirm");
}

/** The entries of the session that the agent last answered in. */
export async function transcriptOf({ store, turns }: Chat) {
  const entries = [];
  for await (const entry of store.entries(`${turns.at(-1)!.session.id}.jsonl`, "oldest-first")) entries.push(entry);
  return entries;
}

/** The pairing code in the bot's answer to a stranger. */
export const codeIn = (reply: string) => /approve (\w+)/.exec(reply)![1]!;
