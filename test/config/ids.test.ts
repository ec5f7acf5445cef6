import { createGateway, memoryStore, parseConfig } from "hawser";
import { chat, FakeChannel } from "hawser/testing";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../support/temp.ts";

const job = (to) => ({ id: "j", schedule: "0 9 * * *", message: "m", to });

test("tg:42 admits her, and makes her the owner", async () => {
  const channels = { telegram: { dmPolicy: "allowlist", allowFrom: ["tg:42"] } };
  const t = await chat({ owner: ["TG:7"], channels });
  for (const id of ["42", "7"]) expect(await t.person(id).on("telegram").says("hi")).toBe("re: hi");
  expect(t.turns[1].session.key).toBe("agent:main:main");
});

test("ids are read as people paste them", () => {
  const config = parseConfig({
    owner: ["discord:user:2", "slack:<@U1|ann>", "matrix:@ann:example.org", "slack2:x"],
    session: { identityLinks: { bo: ["tg: 5", "Discord:<@!6>"] }, resetByChannel: { Discord: {}, tg: {} } },
    channels: {
      telegram: { accounts: { work: { groups: { "tg:group:-5": { allowFrom: ["Telegram:1", 2, "*"] }, "*": {} } } } },
      discord: { groups: { "<#9>": {}, "channel:8": {} } },
    },
    cron: { jobs: [job("tg:group:-5:topic:3")] },
    hooks: { routes: { ci: { message: "m", to: "discord:<#9>" } } },
  });
  expect(config).toMatchObject({
    owner: ["discord:2", "slack:U1", "matrix:@ann:example.org", "slack2:x"],
    session: { identityLinks: { bo: ["telegram:5", "discord:6"] }, resetByChannel: { discord: {}, telegram: {} } },
    channels: {
      telegram: { accounts: { work: { groups: { "-5": { allowFrom: ["1", "2", "*"] }, "*": {} } } } },
      discord: { groups: { 9: {}, 8: {} } },
    },
    cron: { jobs: [{ to: "telegram:group:-5:topic:3" }] },
    hooks: { routes: { ci: { to: "discord:channel:9" } } },
  });
  expect(parseConfig(config)).toEqual(config);
});

test.each([
  [{ channels: { telegram: { allowFrom: ["@marisol_k"] } } }, 'allowFrom[0]: "@marisol_k" can never match'],
  [{ channels: { telegram: { allowFrom: ["1, 2"] } } }, "can never match"],
  [{ channels: { telegram: { allowFrom: ["discord:1"] } } }, "can never match"],
  [{ channels: { telegram: { groups: { "https://t.me/crew": {} } } } }, "one room's id on telegram"],
  [{ channels: { telegram: { groups: { "-5:topic:3": {} } } } }, "can never match"],
  [{ channels: { slack: { groups: { "#general": {} } } } }, 'groups.#general: "#general" can never match'],
  [{ channels: { slack: { groups: { C1: { allowFrom: ["@ann"] } } } } }, 'C1.allowFrom[0]: "@ann" can never match'],
  [{ owner: ["telegram:@marisol_k"] }, "owner[0]"],
  [{ owner: ["telegram:group:-5"] }, "can never match"],
  [{ owner: ["telegram:*"] }, "cannot be a wildcard"],
  [{ owner: ["telegarm:1"] }, 'there is no channel "telegarm". Did you mean "telegram"?'],
  [{ session: { identityLinks: { ann: ["discord:ann#1234"] } } }, "identityLinks.ann[0]"],
  [{ session: { resetByChannel: { discrod: {} } } }, 'Did you mean "discord"?'],
  [{ session: { resetByChannel: { "discord:123": {} } } }, "expected the name of a channel"],
  [{ cron: { jobs: [job("slack:#general")] } }, "cron.jobs[0].to"],
])("%j is refused", (config, message) => expect(() => parseConfig(config)).toThrow(message));

/** A channel with `secrets` stands for a bot that logs in to the real platform. */
async function connect(config, channel, extra) {
  const gateway = createGateway({ config, store: memoryStore(), stateDir: tempDir(), agent: () => "", api: false });
  onTestFinished(() => gateway.close());
  return gateway.connect(Object.assign(new FakeChannel(channel), extra));
}

test.each([
  ["telegram", { owner: ["telegram:marisol_k"] }, {}, 'owner: "marisol_k" can never match'],
  ["telegram", {}, { groups: { 1005: {} } }, 'groups: "1005" can never match'],
  ["telegram", {}, { allowFrom: ["-1005"] }, 'allowFrom: "-1005" can never match'],
  ["slack", {}, { allowFrom: ["walter"] }, 'allowFrom: "walter" can never match'],
  ["slack", { commands: { allow: { new: ["slack:walter"] } } }, {}, 'commands.allow.new: "walter" can never match'],
  ["slack", { approvals: { refund: "slack:channel:staff" } }, {}, 'approvals.refund: "staff" can never match'],
  ["discord", { cron: { jobs: [job("discord:channel:general")] } }, {}, 'cron.jobs[0].to: "general" can never match'],
])("a bare name is an id only on a fake %s: %j %j", async (channel, config, options, message) => {
  await expect(connect(config, channel, { options, secrets: [] })).rejects.toThrow(message);
  expect(await connect(config, channel, { options })).toEqual({ ok: true });
});

test("an adapter's options are read like the config", async () => {
  const options = { dmPolicy: "Allowlist", allowFrom: ["tg:42"], groups: { "-5": {} } };
  const config = { owner: ["slack:alice"], cron: { jobs: [job("telegram:-5")] } };
  expect(await connect(config, "telegram", { options, secrets: [] })).toEqual({ ok: true });
  await expect(connect({}, "telegram", { options: { allowFrom: ["@ann"] } })).rejects.toThrow("can never match");
});
