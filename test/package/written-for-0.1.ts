// Uses what the library guide of 0.1.0 shows, in the way that it shows it. The package check compiles and runs this.
import assert from "node:assert/strict";
import type { Agent, Gateway } from "hawser";
import { chat } from "hawser/testing";

const agent: Agent = async function* (turn) {
  if (turn.kind === "compact") return yield "A summary of the conversation so far.";
  const { system, messages, model, thinking, tools, attachments, signal, attempt, origin, session, streaming } = turn;
  assert.ok(system && thinking && tools && attachments && !signal.aborted && origin.peerId && session.id && streaming);
  yield `${messages.map(({ role, content }) => `${role} ${content}`).join(", ")} `;
  yield `on ${model.ref}, attempt ${attempt}`;
  turn.reportUsage({ inputTokens: 120, outputTokens: 12 });
};

function setUp(gateway: Gateway): void {
  gateway.use(async (ctx, next) => {
    if (ctx.text.includes("password")) return ctx.reply("Please do not send me that.");
    ctx.addPromptPart("shop", "You work for a bicycle shop.");
    ctx.text = ctx.text.toUpperCase();
    await next();
    if (ctx.answer && !ctx.command) ctx.answer += ` (${ctx.kind} in ${ctx.session.key})`;
  });
  gateway.command("hours", { description: "Opening hours", immediate: true, run: () => "**9 to 17**" });
}

const identityLinks = { alice: ["telegram:1", "discord:2"] };
const { alice, clock, gateway, turns } = await chat({ session: { identityLinks } }, { agent, setUp });
assert.equal(await alice.on("telegram").says("my password"), "Please do not send me that.");
assert.equal(await alice.on("telegram").says("/hours"), "**9 to 17**");
await alice.on("telegram").says("/dock_discord");
await clock.advance("1d");
await alice.on("telegram").says("hello");
assert.equal(alice.on("discord").lastReply, "user HELLO on host/agent, attempt 1 (chat in agent:main:direct:alice)");
assert.match(turns[0]!.system, /bicycle shop/);
await gateway.close();
