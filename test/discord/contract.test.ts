import { describe, it } from "vitest";
import { adapterContract } from "../../src/testing/adapter-contract.ts";
import { adapterFor, ANN, MODES, online, ROOM, startRig } from "./support.ts";

const STATUS = { "rate-limit": 429, "server-error": 502, refusal: 403 };

describe.each(MODES)("the Discord adapter, %s", (mode) => {
  const checks = adapterContract(async () => {
    const rig = await startRig();
    return {
      adapter: await adapterFor(mode, rig),
      write: (text) => online(rig).then(() => rig.dm(ANN, text)),
      mention: (text) => online(rig).then(() => rig.group(ROOM, ANN, text, { mention: true })),
      // discord.js itself drops the repeat of a message that a host's client has cached.
      redeliver: mode === "built" ? rig.repeat : undefined,
      shown: () => rig.sent.map(({ text }) => text),
      failNextSend: (failure) => rig.fail({ status: STATUS[failure], retryAfter: 0.1 }),
    };
  });
  it.each(checks)("$name", ({ run }) => run());
});
