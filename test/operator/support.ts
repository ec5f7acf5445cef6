import { onTestFinished } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { Runtime } from "../../src/gateway/runtime.ts";
import { Operator } from "../../src/operator/operator.ts";
import { runUpkeep } from "../../src/operator/upkeep.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeChannel } from "../../src/testing/fake-channel.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { ChatUser } from "../../src/testing/chat-user.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { deferred } from "../support/waiting.ts";

export const key = (rest: string) => `agent:main:${rest}`;
export const many = (count: number, name: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => name(index));

/** A running gateway on fake channels, with its operator. The agent waits for `release` on the text "wait". */
export async function operated(config: any = {}, channelOptions: object = { dmPolicy: "open" }) {
  const [store, clock, logs] = [memoryStore(), new FakeClock(), [] as string[]];
  const { resolve: release, promise: released } = deferred();
  const { resolve: onWaiting, promise: waiting } = deferred();
  const runtime = new Runtime({
    config: parseConfig({ ...config, session: { timezone: "UTC", reset: { mode: "none" }, ...config.session } }),
    stateDir: "unused",
    store,
    clock,
    logger: recordingLogger(logs),
    async agent({ text, messages }) {
      if (text === "wait") await (onWaiting(), released);
      return `re: ${text} (${messages.length})`;
    },
  });
  const { services } = runtime;
  await runtime.start();
  const channels = Object.fromEntries(["telegram", "discord"].map((name) => [name, new FakeChannel(name)]));
  for (const channel of Object.values(channels))
    await runtime.connections.connect(Object.assign(channel, { options: channelOptions }));
  const upkeep = runUpkeep(services);
  onTestFinished(() => runtime.close().then(() => upkeep));

  return {
    operator: new Operator(services),
    services,
    channels,
    store,
    clock,
    logs,
    release,
    waiting,
    dm: (peerId: string, channel = "telegram") =>
      new ChatUser(channels[channel], { chatType: "direct", peerId, chatId: peerId }, peerId, () =>
        services.lanes.idle(),
      ),
    /** Stores rows of this age, each with a transcript. */
    seed: async (rests: string[], days = 0, fields: object = {}) => {
      const updatedAt = clock.now() - days * DAY;
      const sessions = rests.map((rest) => ({ key: key(rest), patch: { sessionId: rest, updatedAt, ...fields } }));
      const transcripts = sessions.map(({ key, patch: { sessionId: id } }) => ({
        name: `${id}.jsonl`,
        append: [{ type: "session", id, timestamp: new Date(updatedAt).toISOString(), sessionKey: key }],
      }));
      await store.commit({ sessions, transcripts });
    },
    stored: async () => {
      const rests = [];
      for await (const batch of store.rows()) for (const [name] of batch) rests.push(name.slice(key("").length));
      return rests.sort();
    },
  };
}
