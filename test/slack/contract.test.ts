import { describe, it } from "vitest";
import { adapterContract } from "../../src/testing/adapter-contract.ts";
import { adapterFor, ANN, BOB, MODES, ROOM, startRig } from "./support.ts";

const STATUS = { "rate-limit": 429, "server-error": 502, refusal: 400 };
const IDS = { ann: ANN, bob: BOB, room: ROOM };

describe.each(MODES)("the Slack adapter, %s", (mode) => {
  const checks = adapterContract(async () => {
    const rig = await startRig();
    return {
      adapter: await adapterFor(mode, rig),
      write: (text, user) => rig.dm(IDS[user], text),
      mention: (text, user) => rig.group(ROOM, IDS[user], text, { mention: true }),
      redeliver: rig.repeat,
      shown: (place) => rig.sent.filter(({ to }) => to === IDS[place]).map(({ text }) => text),
      press: (label, user) => rig.press(IDS[user], rig.sent.at(-1), label),
      files: (user) =>
        rig.sent.flatMap(({ to, raw }) => (to === IDS[user] && raw.files?.map(({ data }) => data)) || []),
      attach: ({ name, mimeType, data }, user) =>
        rig.dm(IDS[user], "", { message: { subtype: "file_share", files: [rig.file(name, data, mimeType)] } }),
      failNextSend: (failure) => rig.fail({ status: STATUS[failure] }),
    };
  });
  for (const { name, run } of checks) it(name, run);
});
