// The expected answers follow the docs and the code of OpenClaw 2026.5.28.
import { expect, test } from "vitest";
import { imported } from "./support.ts";

const ALL = ["1", "2", "3", "4"];
const PAIRED = { "credentials/telegram-allowFrom.json": { version: 1, allowFrom: ["3"] } };
const two = { allowFrom: ["tg:1", 2] };

// Each row: the settings, then who is answered in a DM, in the group -5 and in any other group. 3 has paired.
test.for<[string, object, string, string, string]>([
  ["nothing set", { allowFrom: ["1"] }, "13", "", ""],
  ["a listed group", { ...two, groups: { "-5": {} } }, "123", "12", ""],
  ["a listed group and no list of senders", { groups: { "-5": {} }, dmPolicy: "disabled" }, "", "1234", ""],
  ["a wildcard group", { ...two, groups: { "*": { requireMention: true } } }, "123", "12", "12"],
  ["a wildcard group and no list of senders", { groups: { "*": {} } }, "3", "", ""],
  ["groupAllowFrom", { ...two, groupAllowFrom: ["4"], groups: { "-5": {} } }, "123", "4", ""],
  ["groupAllowFrom alone", { ...two, groupAllowFrom: ["4"] }, "123", "4", "4"],
  ["only names in groupAllowFrom", { ...two, groupAllowFrom: ["@ana", -5], groups: { "-5": {} } }, "123", "", ""],
  ["a group's own list", { ...two, groups: { "-5": { allowFrom: [4] }, "*": {} } }, "123", "4", "12"],
  ["open groups", { ...two, groupPolicy: "open" }, "123", "1234", "1234"],
  ["open, but listed", { ...two, groupPolicy: "open", groups: { "-5": {} } }, "123", "1234", ""],
  ["open, but listed by name", { ...two, groupPolicy: "open", groups: { "@club": {} } }, "123", "", ""],
  ["open, with groups as a list", { ...two, groupPolicy: "open", groups: ["-5"] }, "123", "", ""],
  [
    "a group that is off",
    { ...two, groupPolicy: "open", groups: { "-5": { enabled: false }, "*": {} } },
    "123",
    "",
    "1234",
  ],
  ["one open group", { ...two, groups: { "-5": { groupPolicy: "open" } } }, "123", "1234", ""],
  ["a narrower topic", { ...two, groups: { "-5": { topics: { 7: { allowFrom: [2, 4] } } } } }, "123", "2", ""],
  ["groups that are off", { ...two, groupPolicy: "disabled", groups: { "-5": {} } }, "123", "", ""],
  ["a policy that is no word of OpenClaw's", { ...two, dmPolicy: "all", groupPolicy: "any" }, "", "", ""],
  ["an allowlist, which ignores pairings", { ...two, dmPolicy: "allowlist" }, "12", "", ""],
  ["open DMs", { dmPolicy: "open", allowFrom: ["*"] }, "1234", "", ""],
  ["open DMs with no wildcard", { ...two, dmPolicy: "open" }, "12", "", ""],
  ["DMs that are off", { ...two, dmPolicy: "disabled" }, "", "", ""],
  ["a barred DM", { ...two, direct: { 2: { enabled: false }, 3: { dmPolicy: "disabled" } } }, "1", "", ""],
  ["an access group", { dmPolicy: "allowlist", allowFrom: ["accessGroup:staff", "accessGroup:none"] }, "24", "", ""],
])("Telegram: %s", async ([, telegram, ...expected]) => {
  const accessGroups = { staff: { type: "message.senders", members: { telegram: ["2"], "*": ["4"], discord: ["1"] } } };
  const { answered } = await imported({ accessGroups, channels: { telegram } }, PAIRED);
  expect(["dm", "-5", "-6"].map((place) => answered(place, ALL).join(""))).toEqual(expected);
});

// Who is answered in the channels 50 and 60, and in any other.
test.for<[string, object, string[]]>([
  ["no guilds", {}, ["", "", ""]],
  ["open", { groupPolicy: "open" }, ["1234", "1234", "1234"]],
  [
    "channels by id",
    { guilds: { 9: { users: [1], channels: { 50: { allow: true }, 60: { users: ["<@3>"] } } } } },
    ["1", "3", ""],
  ],
  [
    "open, but listed",
    { groupPolicy: "open", guilds: { 9: { channels: { 50: {}, 60: { allow: false } } } } },
    ["1234", "", ""],
  ],
  ["a whole guild", { guilds: { 9: { requireMention: false } } }, ["", "", ""]],
  ["every guild", { guilds: { "*": { users: ["1", "ana#1"] } } }, ["1", "1", "1"]],
  ["every guild, and a narrower one", { guilds: { "*": {}, 9: { users: ["4"] } } }, ["4", "4", "4"]],
  ["roles", { guilds: { 9: { roles: ["7"], channels: { 50: {}, 60: { users: ["2"] }, help: {} } } } }, ["", "2", ""]],
])("Discord: %s", async ([, discord, expected]) => {
  const { answered } = await imported({ channels: { discord: { dm: { allowFrom: ["1", "user:2"] }, ...discord } } });
  expect(["dm", "50", "60", "70"].map((place) => answered(place, ALL).join(""))).toEqual(["12", ...expected]);
});

test.for<[string, object, string[]]>([
  ["listed channels", { channels: { C1: { allow: true }, C2: { users: ["u1"] }, "#help": {} } }, ["U1U2", "U1", ""]],
  ["open, with one off", { groupPolicy: "open", channels: { C1: { enabled: false } } }, ["", "U1U2", "U1U2"]],
  [
    "open, with one off by name",
    { groupPolicy: "open", channels: { "#hr": { allow: false }, C1: {} } },
    ["U1U2", "", ""],
  ],
  ["a wildcard's users", { channels: { "*": { users: ["U2"] }, C1: { requireMention: false } } }, ["U2", "U2", "U2"]],
])("Slack: %s", async ([, slack, expected]) => {
  const { answered } = await imported({ channels: { slack: { dm: { enabled: false, allowFrom: ["U1"] }, ...slack } } });
  expect(["dm", "C1", "C2", "C3"].map((place) => answered(place, ["U1", "U2"]).join(""))).toEqual(["", ...expected]);
});

test("each bot keeps its own people", async () => {
  const accounts = {
    default: { groups: { "-5": {} } },
    Shop: { botToken: "2:b", allowFrom: ["*"] },
    off: { enabled: false },
  };
  const { answered, report } = await imported(
    { channels: { telegram: { botToken: "1:a", allowFrom: ["1"], groups: { "*": {} }, accounts } } },
    { ...PAIRED, "credentials/telegram-shop-allowFrom.json": { allowFrom: ["4"] } },
  );
  expect(report.bots).toEqual(["telegram/default", "telegram/shop"]);
  expect([answered("dm", ALL), answered("dm", ALL, "shop")]).toEqual([
    ["1", "3"],
    ["1", "4"],
  ]);
  expect([answered("-5", ALL), answered("-5", ALL, "shop")]).toEqual([["1"], []]);
});

// Each row: the platform's settings and its bots, then who the first bot answers in a DM, in -5 and in any other group.
test.for<[string, object, object, string[]]>([
  ["several bots", { groupPolicy: "open" }, { a: {}, b: {} }, ["", "1234", ""]],
  ["several bots, and groupAllowFrom", { groupAllowFrom: [4] }, { a: {}, b: {} }, ["", "4", ""]],
  ["a bot's empty groups", { groupPolicy: "open" }, { a: { groups: {} } }, ["", "1234", ""]],
  ["a bot's wildcard beside a name", { allowFrom: [1] }, { a: { allowFrom: ["*", 2, 3] } }, ["23", "23", ""]],
  ["two wildcards beside names", { allowFrom: ["*", 1] }, { a: { allowFrom: ["*", 2, 3] } }, ["23", "23", ""]],
])("the platform's lists still bind with %s", async ([, shared, accounts, expected]) => {
  const { answered } = await imported({ channels: { telegram: { ...shared, groups: { "-5": {} }, accounts } } });
  expect(["dm", "-5", "-6"].map((place) => answered(place, ALL, "a").join(""))).toEqual(expected);
});

test("in a room that was off or not listed, not even the owner is answered", async () => {
  const groups = { "-4": {}, "-5": { enabled: false } };
  const { config, answered } = await imported({ channels: { telegram: { allowFrom: [1], groups } } });
  expect(config.owner).toEqual(["telegram:1"]);
  expect(["-4", "-5", "-6"].map((room) => answered(room, ALL))).toEqual([["1"], [], []]);
});

const one = { telegram: { allowFrom: [1] } };
const toGuestAgent = { agentId: "guest", match: { channel: "telegram", peer: { kind: "direct", id: "1" } } };

test.for<[string, object, string[]]>([
  ["the only id, beside a user name", { channels: { telegram: { allowFrom: ["@ana", 1] } } }, []],
  ["the only id, beside a channel that Hawser lacks", { channels: { ...one, whatsapp: { allowFrom: ["+55"] } } }, []],
  ["the only id, beside a channel that is off", { channels: { ...one, whatsapp: { enabled: false } } }, ["telegram:1"]],
  ["one whom another agent answered", { channels: one, bindings: [toGuestAgent] }, []],
  ["the only person admitted", { channels: { telegram: { allowFrom: [1] } } }, ["telegram:1"]],
  ["one of two", { channels: { telegram: two } }, []],
  ["anyone in a public bot", { channels: { telegram: { allowFrom: [1, "*"] } } }, []],
  ["the one named", { commands: { ownerAllowFrom: ["tg:2"] }, channels: { telegram: two } }, ["telegram:2"]],
  ["two admins", { commands: { ownerAllowFrom: ["tg:1", "tg:2"] }, channels: { telegram: two } }, []],
  ["one who was never admitted", { commands: { ownerAllowFrom: ["tg:4"] }, channels: { telegram: two } }, []],
  [
    "one whose linked account was never admitted",
    {
      session: { identityLinks: { owner: ["telegram:1", "discord:7"] } },
      channels: { telegram: { allowFrom: [1] }, discord: {} },
    },
    [],
  ],
  [
    "two linked accounts",
    {
      session: { identityLinks: { Ana: ["telegram:1", "discord:7", "whatsapp:+55"] } },
      channels: { telegram: { allowFrom: [1] }, discord: { allowFrom: ["7"] } },
    },
    ["telegram:1", "discord:7"],
  ],
])("the owner, for %s", async ([, openclaw, owner]) => {
  const { config, notes } = await imported(openclaw);
  expect(config.owner).toEqual(owner);
  expect(notes.includes("it is not clear who you are")).toBe(owner.length === 0);
});
