import { parseConfig } from "hawser";
import { FakeClock, scriptedModel } from "hawser/testing";
import { expect, test } from "vitest";
import reminders from "../../examples/reminders.ts";
import { startChat } from "../support/dialogue.ts";

/** It is noon in Lisbon, on the day before the clocks go forward. The model sets a reminder for `at`. */
async function start(at: string) {
  const model = scriptedModel(({ messages }) => {
    const last = JSON.stringify(messages.at(-1));
    const id = /"id\\?":\\?"([\w-]+)/.exec(JSON.stringify(messages))?.[1];
    if (messages.at(-1)!.role === "tool") return last;
    if (last.includes("is due now")) return `Now: ${/call Ana/.exec(last)?.[0]}`;
    if (last.includes("never mind")) return { calls: [{ name: "cancelReminder", input: { id } }] };
    return { calls: [{ name: "remind", input: { at, about: "call Ana" } }] };
  });
  const config = { session: { timezone: "Europe/Lisbon" } };
  const clock = new FakeClock("2099-03-28T12:00:00Z");
  const chat = await startChat(config, {
    agent: model,
    clock,
    setUp: (gateway) => reminders(gateway, parseConfig(config)),
  });
  const pass = (time: string) => clock.advance(time).then(() => chat.gateway.idle());
  return { chat, model, pass, alice: chat.alice.on("telegram") };
}

test("a reminder comes once, at nine by the local clock, after a restart", async () => {
  const { chat, model, pass, alice } = await start("2099-03-29T09:00");
  expect(await alice.says("remind me tomorrow at 9 to call Ana")).toContain("2099-03-29T09:00:00.000+01:00");
  await chat.restart();
  await pass("19h59m");
  expect(alice.replies).toHaveLength(1);
  await pass("1m");
  await alice.hears("Now: call Ana");
  expect(model.requests.at(-1)!.tools).toEqual([]);
  await pass("2d");
  expect(alice.replies).toHaveLength(2);
});

test("a reminder can be cancelled", async () => {
  const { pass, alice } = await start("2099-03-29T09:00");
  await alice.says("remind me tomorrow at 9");
  expect(await alice.says("never mind")).toContain("Cancelled.");
  await pass("2d");
  expect(alice.replies).toHaveLength(2);
});

test.each([
  ["2020-01-01T09:00", "That time has passed"],
  ["tomorrow", "Expected a date and time"],
])("the model is told what is wrong with %s", async (at, words) => {
  expect(await (await start(at)).alice.says("remind me")).toContain(words);
});
