import { describe, it } from "vitest";
import { adapterContract } from "../../src/testing/adapter-contract.ts";
import { adapterFor, ANN, BOB, MODES, online, ROOM, startRig } from "./support.ts";

const STATUS = { "rate-limit": 429, "server-error": 502, refusal: 403 };
const IDS = { ann: ANN, bob: BOB, room: ROOM };

describe.each(MODES)("the Discord adapter, %s", (mode) => {
  const checks = adapterContract(async () => {
    const rig = await startRig();
    return {
      adapter: await adapterFor(mode, rig),
      write: (text, user) => online(rig).then(() => rig.dm(IDS[user], text)),
      mention: (text, user) => online(rig).then(() => rig.group(ROOM, IDS[user], text, { mention: true })),
      // discord.js itself drops the repeat of a message that a host's client has cached.
      redeliver: mode === "built" ? rig.repeat : undefined,
      shown: (place) => rig.sent.filter(({ to }) => to === IDS[place]).map(({ text }) => text),
      press: (label, user) => rig.press(IDS[user], rig.sent.at(-1), label),
      files: (user) =>
        rig.sent.flatMap(({ to, raw }) => (to === IDS[user] && raw.files?.map(({ data }) => data)) || []),
      attach: ({ name, mimeType, data }, user) =>
        online(rig).then(() =>
          rig.dm(IDS[user], "", { message: { attachments: [rig.attachment(name, data, mimeType)] } }),
        ),
      failNextSend: (failure) => rig.fail({ status: STATUS[failure], retryAfter: 0.1 }),
    };
  });
  for (const { name, run } of checks) it(name, run);
});
