import { scriptedModel } from "hawser/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { ALICE_LINKED, link, startChat } from "../support/dialogue.ts";
import { faultsIn } from "../support/requests.ts";
import { deferred } from "../support/waiting.ts";

const ROOMS = { telegram: { groupPolicy: "open" } };
const WITH_RECIPIENT = z.object({ amount: z.number(), to: z.string() });
const NO_STAFF_ADMITTED = { slack: { dmPolicy: "allowlist", allowFrom: ["U1"], groupPolicy: "disabled" } };

/** A model that calls `refund` for each "refund <amount>", and otherwise says what it was last told. */
function shopModel() {
  return scriptedModel(({ messages }) => {
    expect(faultsIn(messages)).toEqual([]);
    const [last] = messages.at(-1).content;
    if (last.type === "tool-result") return `Result: ${last.output.value as string}`;
    const amounts = [...last.text.matchAll(/refund (\d+)/g)].map(([, amount]) => Number(amount));
    return amounts.length > 0
      ? { calls: amounts.map((amount) => ({ name: "refund", input: { amount } })) }
      : `Told: ${last.text}`;
  });
}

async function shop(config = {}, { tool = {}, ...options } = {}) {
  const refunds = [];
  const refund = {
    inputSchema: z.object({ amount: z.number() }),
    needsApproval: ({ amount }) => amount > 10,
    execute: ({ amount }, { turn }) => (refunds.push([turn.origin.peerId, amount]), `paid ${amount}`),
    ...tool,
  };
  const chat = await startChat(config, { agent: shopModel(), tools: { refund }, ...options });
  const lastId = () => [...chat.store.records("approvals").keys()].at(-1);
  return Object.assign(chat, { refunds, lastId });
}

it("shows the exact input, lets the conversation go on, and runs the tool once after a restart", async () => {
  const chat = await shop();
  const alice = chat.alice.on("telegram");
  expect(await alice.says("refund 5")).toBe("Result: paid 5");
  expect(await alice.says("refund 50")).toMatch(/^May I run refund with this input\?\n\{\n {2}"amount": 50\n\}/);
  expect(await alice.says("hello")).toContain("hello");
  expect(await alice.says("/status")).toContain(`Waiting for approval: refund (${chat.lastId()})`);
  await chat.restart();
  expect(chat.refunds).toEqual([["alice", 5]]);
  expect(await alice.presses("Approve")).toBe("Approved: refund.\nResult: paid 50");
  expect(await alice.presses("Approve")).toContain("no longer open");
  expect(await alice.presses("Deny")).toContain("no longer open");
  expect(chat.refunds.slice(1)).toEqual([["alice", 50]]);
  expect(chat.store.records("approvals").size).toBe(0);
});

it("tells the agent of a denial", async () => {
  const chat = await shop();
  await chat.alice.on("telegram").says("refund 50");
  expect(await chat.alice.on("telegram").says("/deny")).toMatch(
    /^Denied: refund\.\nTold: \[Mon 2030-01-07 12:00 UTC\+0\] \[System\] .*refund.*denied/,
  );
  expect(chat.refunds).toEqual([]);
});

it("follows a dock, and takes one answer of several that come at once from linked accounts", async () => {
  const chat = await shop({ session: ALICE_LINKED });
  await chat.alice.on("telegram").says("/dock_discord");
  expect(await chat.alice.on("telegram").says("refund 50")).toBe("");
  const id = chat.lastId().toLowerCase();
  await Promise.all([chat.alice.on("discord").presses("Approve"), chat.alice.on("slack").says(`/approve ${id}`)]);
  expect(chat.refunds).toEqual([["1", 50]]);
  expect(chat.alice.on("discord").replies).toContain("Result: paid 50");
});

it("needs an id when several are open, and asks once for a call that is repeated", async () => {
  const chat = await shop();
  const alice = chat.alice.on("telegram");
  await alice.says("refund 50, refund 50");
  await alice.says("refund 50, refund 60");
  expect(await alice.says("/approve")).toMatch(/^2 questions are open/);
  await alice.says(`/approve ${chat.lastId()}`);
  await alice.says("/approve");
  expect(await alice.says("/approve")).toContain("Nothing is waiting");
  expect(chat.refunds.map(([, amount]) => amount)).toEqual([60, 50]);
});

it.each([
  ["/new", (alice) => alice.says("/new")],
  ["/reset and /resume", (alice) => alice.says("/reset").then(() => alice.says("/resume"))],
  ["/stop", async (alice) => expect(await alice.says("/stop")).toBe("I withdrew the open question.")],
  ["24 hours", (_, chat) => chat.clock.advance("24h")],
  ["the operator's reset", (_, chat) => chat.gateway.sessions.reset("telegram:direct:alice")],
  ["the session's deletion", (_, chat) => chat.gateway.sessions.delete("telegram:direct:alice")],
])("is withdrawn by %s", async (_, withdraw) => {
  const chat = await shop({ session: { reset: { mode: "none" } } });
  const alice = chat.alice.on("telegram");
  await alice.says("refund 50");
  await withdraw(alice, chat);
  expect(await alice.presses("Approve")).toContain("no longer open");
  expect(chat.refunds).toEqual([]);
});

it("is for the person who caused the call, or the owner, and never for a bystander", async () => {
  const chat = await shop({ owner: ["telegram:boss"], channels: ROOMS });
  const [alice, bob, boss] = ["alice", "bob", "boss"].map((name) => chat.person(name).on("telegram").in("-1"));
  await alice.says("refund 50");
  expect(await bob.presses("Approve")).toContain("someone else");
  expect(await bob.says(`/approve ${chat.lastId()}`, { senderKind: "anonymous" })).toContain("someone else");
  for (const other of [bob, boss]) expect(await other.says("/approve")).toContain("Nothing is waiting");
  expect(chat.refunds).toEqual([]);
  await boss.presses("Approve");
  expect(chat.refunds).toEqual([["alice", 50]]);
});

it("ends with the link of the account that could answer it", async () => {
  const chat = await shop();
  const [first, second] = [chat.alice.on("telegram"), chat.alice.on("discord")];
  await link(first, second);
  await first.says("refund 50");
  await second.says("/unlink");
  expect(await second.says(`/approve ${chat.lastId()}`)).toContain("someone else");
  await first.presses("Approve");
  expect(chat.refunds).toEqual([["alice", 50]]);
});

describe("with a named approver", () => {
  const config = { session: ALICE_LINKED, channels: NO_STAFF_ADMITTED, approvals: { refund: "slack:channel:C1" } };

  it("asks that room, admits its members for the answer alone, and takes none from the person who caused the call", async () => {
    const chat = await shop({ ...config, commands: { enabled: ["new"] } });
    const staff = chat.bob.on("slack").in("C1");
    expect(await chat.alice.on("telegram").says("refund 50")).toMatch(/^I have asked for approval/);
    expect(staff.lastReply).toMatch(/^May I run refund for alice \(telegram:1\)/);
    const approval = `/approve ${chat.lastId()}`;
    for (const causer of [chat.alice.on("telegram"), chat.alice.on("slack").in("C1")])
      expect(await causer.says(approval)).toContain("someone else");
    for (const elsewhere of [chat.bob.on("slack"), chat.bob.on("slack").in("C2"), chat.bob.on("discord")])
      expect(await elsewhere.says(approval)).not.toContain("Approved");
    expect(await staff.sends("refund 5")).toBe("ignored");
    expect(chat.refunds).toEqual([]);
    expect(await staff.presses("Approve")).toBe("Approved: refund.");
    expect(chat.alice.on("telegram").lastReply).toBe("Result: paid 50");
    expect(await staff.presses("Approve")).toContain("no longer open");
  });

  it("follows the config of today", async () => {
    const chat = await shop(config);
    await chat.alice.on("telegram").says("refund 50");
    await chat.restart({ ...config, approvals: { "*": "slack:U9" } });
    await chat.bob.on("slack").in("C1").presses("Approve");
    expect(chat.refunds).toEqual([]);
    await chat.person("U9").on("slack").says("/approve");
    expect(chat.refunds).toEqual([["1", 50]]);
  });

  it.each(["discord:2", "matrix:someone"])("denies the call when %s cannot be asked", async (approver) => {
    const chat = await shop({ session: ALICE_LINKED, approvals: { "*": approver } });
    expect(await chat.alice.on("telegram").says("refund 50")).toMatch(/nobody to ask.*did not run/);
  });
});

describe("background work", () => {
  const job = { id: "nightly", schedule: "0 * * * *", message: "refund 50" };

  it("asks its recipient, and goes on in its own session", async () => {
    const chat = await shop({ cron: { jobs: [{ ...job, to: "telegram:alice" }] } });
    await chat.clock.advance("1h");
    await chat.gateway.idle();
    expect(await chat.bob.on("telegram").says(`/approve ${chat.lastId()}`)).toContain("someone else");
    expect(await chat.alice.on("telegram").presses("Approve")).toBe("Approved: refund.\nResult: paid 50");
    expect(chat.turns.at(-1).session).toEqual(chat.turns[0].session);
  });

  it("is denied with nobody to ask", async () => {
    const agent = shopModel();
    const chat = await shop({ cron: { jobs: [job] } }, { agent });
    await chat.clock.advance("1h");
    await chat.gateway.idle();
    expect(JSON.stringify(agent.requests.at(-1))).toContain("nobody to ask");
    expect([chat.refunds, chat.store.records("approvals").size]).toEqual([[], 0]);
  });
});

it.each([
  [false, 1, /outcome is unknown/],
  [true, 2, /Result: paid/],
])("cut off midway, an approved tool with idempotent: %s runs %i times", async (idempotent, runs, answer) => {
  const begun = deferred();
  let count = 0;
  const execute = () => (++count > 1 ? "paid" : (begun.resolve(), new Promise(() => {})));
  const chat = await shop({}, { tool: { execute, idempotent } });
  await chat.alice.on("telegram").says("refund 50");
  await chat.alice.on("telegram").sends("/approve");
  await begun.promise;
  await chat.restart();
  await chat.gateway.idle();
  expect([count, chat.alice.on("telegram").lastReply]).toEqual([runs, expect.stringMatching(answer)]);
});

it("gives a model that repeats the approved call its result, and no second question", async () => {
  const call = { calls: [{ name: "refund", input: { amount: 50 } }] };
  const chat = await shop({}, { agent: scriptedModel([call, call, "Done."]) });
  await chat.alice.on("telegram").says("refund");
  expect(await chat.alice.on("telegram").says("/approve")).toBe("Approved: refund.\nDone.");
  expect(chat.refunds).toHaveLength(1);
});

it("shows hidden characters, and asks in the reader's language", async () => {
  const agent = scriptedModel([{ calls: [{ name: "refund", input: { amount: 50, to: "a\u202Eb\u200B" } }] }]);
  const chat = await shop({ language: "pt" }, { agent, tool: { inputSchema: WITH_RECIPIENT } });
  expect(await chat.alice.on("telegram").says("refund")).toContain(String.raw`"to": "a\u202eb\u200b"`);
  expect(chat.alice.on("telegram").buttons).toEqual(["Aprovar", "Recusar"]);
});

it("holds the call of a host's own loop, and does not put its input through the schema twice", async () => {
  const inputSchema = z.object({ amount: z.number().transform((euros) => euros * 100) });
  const agent = async ({ tools, text, modelMessages }) => {
    expect(tools.refund.needsApproval).toBeUndefined();
    const results = modelMessages.findLast(({ role }) => role === "tool");
    if (text !== "refund") return `Result: ${results.content[0].output.value}`;
    return (await tools.refund.execute(inputSchema.parse({ amount: 50 }))).includes("has not run")
      ? "One moment."
      : "Paid.";
  };
  const chat = await shop({}, { agent, tool: { inputSchema } });
  expect(await chat.alice.on("telegram").says("refund")).toMatch(/^One moment\.\nMay I run refund[^]*5000/);
  expect(await chat.alice.on("telegram").presses("Approve")).toContain("Result: paid 5000");
});

it("shows the input as the schema gives it to the tool, and runs that very input", async () => {
  let serial = 0;
  const inputSchema = z.object({
    amount: z.number().default(1000),
    serial: z.number().default(() => ++serial),
    day: z.string().transform((day) => new Date(day)),
  });
  const agent = scriptedModel([{ calls: [{ name: "refund", input: { euros: 5, day: "2030-01-01" } }] }, "Done."]);
  const inputs = [];
  const chat = await shop({}, { agent, tool: { inputSchema, execute: (input) => inputs.push(input) } });
  const shown = JSON.parse(/\{[^]*\}/.exec(await chat.alice.on("telegram").says("refund"))[0]);
  expect(shown).toEqual({ amount: 1000, serial: expect.any(Number), day: "2030-01-01T00:00:00.000Z" });
  await chat.alice.on("telegram").presses("Approve");
  expect(inputs).toEqual([{ ...shown, day: new Date("2030-01-01") }]);
});

it("shows characters that are drawn as nothing", async () => {
  const agent = scriptedModel([{ calls: [{ name: "refund", input: { amount: 50, to: "a\u3164\u{E0101}\u009B" } }] }]);
  const chat = await shop({}, { agent, tool: { inputSchema: WITH_RECIPIENT } });
  expect(await chat.alice.on("telegram").says("refund")).toContain(String.raw`"a\u3164\udb40\udd01\u009b"`);
});

it("lists commands that can be typed, where there are no buttons and the prefix is not a slash", async () => {
  const chat = await shop({ commands: { prefixes: ["!"] } });
  chat.channel("telegram").maxButtons = undefined;
  const [, typed] = /Approve: (.*)/.exec(await chat.alice.on("telegram").says("refund 50"));
  expect(await chat.alice.on("telegram").says(typed)).toBe("Approved: refund.\nResult: paid 50");
});

it("is not for a bystander when a prompt was meant for one member of a room", async () => {
  const chat = await shop({ channels: ROOMS });
  const [alice, bob] = [chat.alice, chat.bob].map((person) => person.on("telegram").in("-1"));
  await alice.says("hello");
  await chat.gateway.ask(chat.turns[0].origin, "refund 50");
  await chat.gateway.idle();
  expect(await bob.presses("Approve")).toContain("someone else");
  await alice.presses("Approve");
  expect(chat.refunds).toEqual([["alice", 50]]);
});

it("lets needsApproval read the turn", async () => {
  const chat = await shop({}, { tool: { needsApproval: (_input, { turn }) => turn.origin.peerId === "bob" } });
  expect(await chat.alice.on("telegram").says("refund 50")).toBe("Result: paid 50");
  expect(await chat.bob.on("telegram").says("refund 50")).toMatch(/^May I run/);
});
