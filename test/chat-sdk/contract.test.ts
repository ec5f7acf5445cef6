import { describe, it } from "vitest";
import { adapterContract } from "../../src/testing/index.ts";
import { bridged, PLATFORMS, startRig } from "./support.ts";

describe.each(PLATFORMS)("Chat SDK's %s adapter", (platform) => {
  const checks = adapterContract(async () => {
    const rig = await startRig(platform);
    const ids = { ...rig.users, room: rig.room };
    const sentTo = (place) => rig.sent.filter(({ to }) => to === ids[place]);
    return {
      adapter: (await bridged(platform, rig)).channel,
      write: (text, user) => rig.dm(ids[user], text),
      shown: (place) => sentTo(place).flatMap(({ text }) => text ?? []),
      mention: rig.group && ((text, user) => rig.group(ids[user], text, { mention: true })),
      redeliver: rig.redeliver,
      acknowledged: () => rig.status === 200,
      forge: (text, user) => rig.dm(ids[user], text, { forged: true }),
      failNextSend: rig.fail,
      press: rig.press && ((label, user) => rig.press(ids[user], label)),
      // WhatsApp's adapter downloads only from public addresses, so its stand-in has no `attach`.
      attach: rig.attach && ((file, user) => rig.attach(ids[user], file)),
      // Teams takes only pictures, which teams.test.ts sends.
      files: platform === "teams" ? undefined : (user) => sentTo(user).flatMap(({ file }) => (file ? [file] : [])),
    };
  });
  for (const { name, run } of checks) it(name, run);
});
