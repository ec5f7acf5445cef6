import { describe, it } from "vitest";
import { adapterContract } from "../../src/testing/adapter-contract.ts";
import { adapterFor, ANN, MODES, ROOM, startRig } from "./support.ts";

const STATUS = { "rate-limit": 429, "server-error": 502, refusal: 400 };

describe.each(MODES)("the Slack adapter, %s", (mode) => {
  const checks = adapterContract(async () => {
    const rig = await startRig();
    return {
      adapter: await adapterFor(mode, rig),
      write: (text) => rig.dm(ANN, text),
      mention: (text) => rig.group(ROOM, ANN, text, { mention: true }),
      redeliver: rig.repeat,
      shown: () => rig.sent.map(({ text }) => text),
      failNextSend: (failure) => rig.fail({ status: STATUS[failure] }),
    };
  });
  it.each(checks)("$name", ({ run }) => run());
});
