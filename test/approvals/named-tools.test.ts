import { scriptedModel } from "hawser/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { startChat } from "../support/dialogue.ts";

/** Alice makes the model call the first of these tools. */
async function call(approvals, names: string[], rule: object = { needsApproval: true }) {
  const execute = vi.fn(() => "paid");
  const tools = Object.fromEntries(names.map((name) => [name, { inputSchema: z.object({}), execute, ...rule }]));
  const agent = scriptedModel([{ calls: [{ name: names[0], input: {} }] }, "Done.", "Done."]);
  const chat = await startChat({ approvals }, { agent, tools });
  await chat.alice.on("telegram").says("go");
  return { chat, execute };
}

test.each([
  ["refnud", "refund"],
  ["Refund", "refund"],
  ["refund", "shop__refund"],
  ["shop.refund", "shop__refund"],
  ["refundOrders", "refund_order"],
])("approvals.%s does not let the caller approve %s", async (key, tool) => {
  const { chat, execute } = await call({ [key]: "slack:U9" }, [tool]);
  await chat.alice.on("telegram").says("/approve");
  expect(execute).not.toHaveBeenCalled();
  expect(chat.logs).toContain(`A call was denied: approvals.${key} names no tool. Did you mean "${tool}"?`);
});

test("a key that names another tool is no slip", async () => {
  const { chat, execute } = await call({ refunds: "slack:U9", deploy: "slack:U9" }, ["refund", "refunds"]);
  await chat.alice.on("telegram").says("/approve");
  expect(execute).toHaveBeenCalledOnce();
});

test.each([
  ["delete_user", "delete_order"],
  ["update_issue", "create_issue"],
  ["eur_to_usd", "usd_to_eur"],
])("approvals.%s, for a tool that only other people's turns have, is no slip for %s", async (key, tool) => {
  const { chat, execute } = await call({ [key]: "slack:U9" }, [tool]);
  await chat.alice.on("telegram").says("/approve");
  expect(execute).toHaveBeenCalledOnce();
});

test.each([{}, { needsApproval: false }])("a tool that is named waits for its approver, even with %j", async (rule) => {
  const { chat, execute } = await call({ refund: "slack:U9" }, ["refund"], rule);
  expect(execute).not.toHaveBeenCalled();
  await chat.person("U9").on("slack").presses("Approve");
  expect(execute).toHaveBeenCalledOnce();
});

test.each([
  [{ "*": "slack:U9" }, {}],
  [{ refund: "slack:U9" }, { needsApproval: () => false }],
])("with %j, a call that needs no approval runs at once", async (approvals, rule) => {
  expect((await call(approvals, ["refund"], rule)).execute).toHaveBeenCalledOnce();
});
