import { FakeClock, scriptedModel } from "hawser/testing";
import { expect, it } from "vitest";
import { state, supportBot } from "../../examples/support-bot.ts";
import { lastPrompt, startChat } from "../support/dialogue.ts";

const CALLS = [
  [/a (bell|lamp)/, (product) => ({ name: "addToCart", input: { product } })],
  [/check out/, () => ({ name: "checkOut" })],
  [/refund order (\S+)\./, (id) => ({ name: "refund", input: { id } })],
  [/where is (\S+)/, (id) => ({ name: "findOrder", input: { id } })],
];

it("sells, follows up, refunds with the staff's approval, hands off and limits spending", async () => {
  const model = scriptedModel(({ messages }) => {
    const [{ text, output }] = messages.at(-1).content;
    const [pattern, call] = CALLS.find(([each]) => each.test(text)) ?? [];
    return output ? output.value : call ? { calls: [call(pattern.exec(text)[1])] } : "How is it going?";
  });
  const agent = (turn) => (turn.reportUsage({ inputTokens: turn.text === "an essay" ? 200_000 : 10 }), model(turn));
  const clock = new FakeClock();
  const chat = await startChat(
    { approvals: { refund: "slack:channel:C1" }, channels: { slack: { groups: { C1: {} } } } },
    { agent, state, clock, setUp: (gateway) => supportBot(gateway, "C1", () => clock.now()) },
  );
  const [alice, staff] = [chat.alice.on("telegram"), chat.bob.on("slack").in("C1")];

  await alice.says("a bell");
  await alice.says("a lamp");
  expect(await alice.says("check out")).toContain("This is order alice-1.");
  expect(new TextDecoder().decode(alice.files[0].data)).toBe("bell: 12\nlamp: 30\nTotal: 42 euros");
  expect(await chat.bob.on("telegram").says("where is alice-1")).toBe("No such order.");

  await chat.restart();
  await clock.advance("1d");
  await chat.gateway.idle();
  expect([alice.lastReply, chat.turns.at(-1).text]).toEqual([
    "How is it going?",
    "Ask whether order alice-1 has arrived.",
  ]);

  expect(await alice.presses("Ask for a refund")).toContain("I have asked for approval");
  await staff.presses("Approve");
  expect(alice.lastReply).toBe("Paid back 42 euros.");
  expect(await alice.says("where is alice-1")).toContain('"isRefunded":true');

  await alice.says("/human");
  expect(await alice.says("The bell was rusty.")).toBe("");
  expect(staff.lastReply).toMatch(/telegram:alice.*The bell was rusty/s);
  expect(await alice.says("/tell telegram:bob Hello")).toBe("That is only for our staff.");
  await staff.says("/tell telegram:alice We are sorry.");
  expect(alice.lastReply).toBe("We are sorry.");
  await alice.presses("Back to the bot");
  await alice.says("an essay");
  expect(lastPrompt(chat)).toMatch(/The bell was rusty\.\nWe are sorry\.\nan essay$/);

  expect(await alice.says("hello")).toContain("That is all for today.");
  await clock.advance("1d");
  expect(await alice.says("hello")).toContain("How is it going?");
});
