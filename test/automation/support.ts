import { onTestFinished } from "vitest";
import type { Turn } from "../../src/agent/agent.ts";
import type { ConfigInput } from "../../src/config/schema.ts";
import type { Failure } from "../../src/delivery/failures.ts";
import { chat, type Chat, type ChatOptions } from "../../src/testing/chat.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { deferred } from "../support/waiting.ts";

export const MAIN = "agent:main:main";
export const TOKEN = "a-token-for-the-hooks";

/** A chat that Alice owns, on Telegram and Discord. It is noon on 7 January 2030 unless `at` says otherwise. */
export async function owned(config: ConfigInput = {}, { at, ...options }: ChatOptions & { at?: string } = {}) {
  const started = await chat(
    { owner: ["telegram:alice", "discord:alice"], hooks: { token: TOKEN }, ...config },
    { clock: new FakeClock(at), ...options },
  );
  onTestFinished(() => started.gateway.close({ drainMs: 0 }));
  return started;
}

/** Moves the clock, and lets the work that fell due finish. */
export async function pass({ clock, gateway }: Chat, time: string) {
  await clock.advance(time);
  await gateway.idle();
}

export function post({ gateway }: Chat, path: string, body: unknown, headers: Record<string, string> = {}) {
  return gateway.hooks(
    new Request(`http://localhost${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    }),
  );
}

export const failuresOf = ({ store }: Chat) => [...store.records("failures").values()] as Failure[];

/** All that the agent was shown in a turn, but the system prompt. */
export const inputOf = (turn: Turn | undefined) => turn!.messages.map(({ content }) => content).join("\n");

/** An agent that holds up the turns which `when` picks, until released. */
export function held(when: (turn: Turn) => boolean) {
  const { resolve: release, promise: released } = deferred();
  const agent = async (turn: Turn) => {
    if (when(turn)) await released;
    return `re: ${turn.text}`;
  };
  return { agent, release };
}
