import { expect, it } from "vitest";
import { configuredBots } from "../../src/config/bots.ts";
import { parseBotSettings, parseConfig } from "../../src/config/parse.ts";

it("takes the policy keys for any channel, and builds no bot from them", () => {
  const whatsapp = { dmPolicy: "Allowlist", allowFrom: 5511999990000, accounts: { shop: { dmPolicy: "open" } } };
  const config = parseConfig({ channels: { whatsapp } });
  expect(configuredBots(config)).toEqual([]);
  const settingsOf = (options) => parseBotSettings(config, { channel: "whatsapp", options }).settings;
  expect(settingsOf({})).toEqual({ dmPolicy: "allowlist", allowFrom: ["5511999990000"] });
  expect(settingsOf({ accountId: "shop" }).dmPolicy).toBe("open");
});

it.each([
  [{ telegarm: { dmPolicy: "open" } }, 'Did you mean "telegram"?'],
  [{ telegarm: { botToken: "1:a" } }, 'Did you mean "telegram"?'],
  [{ WhatsApp: {} }, `write this channel's name as "whatsapp"`],
  [{ whatsapp: { dmPolcy: "open" } }, 'channels.whatsapp.dmPolcy: unknown key. Did you mean "dmPolicy"?'],
])("refuses %j", (channels, fault) => {
  expect(() => parseConfig({ channels })).toThrow(fault);
});
