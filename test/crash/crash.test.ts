import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../support/temp.ts";
import { crashRun } from "./crash-run.mjs";
import { checkLedger, note } from "./ledger.mjs";
import { requestFault } from "./tool-model.mjs";

test(
  "kill -9 at random moments loses nothing, keeps the order, runs no finished tool twice and repeats only a send in flight",
  { timeout: 180_000 },
  async () => {
    const { faults, messages, toolRuns } = await crashRun({ kills: 8, seed: 1 });
    expect(faults).toEqual([]);
    expect(messages).toBeGreaterThan(60);
    expect(toolRuns).toBeGreaterThan(60);
  },
);

test.each([
  ["refund", "started started", ["refund for m1 started twice"]],
  ["lookUp", "started started finished stored", []],
  ["lookUp", "started finished stored started", ["lookUp for m1 started again after its result was stored"]],
  ["refund", "started finished stored unknown", ["the stored result of refund for m1 was lost"]],
])("the ledger's check judges %s after: %s", (tool, events, expected) => {
  const folder = tempDir();
  const ledger = join(folder, "ledger.jsonl");
  for (const event of events.split(" ")) note(ledger, event, { tool, message: "m1", result: "done" });
  const faults = [];
  checkLedger(ledger, faults);
  expect(faults).toEqual(expected);
});

test("the model's check refuses what a strict provider refuses", () => {
  const user = { role: "user" };
  const call = { role: "assistant", tool_calls: [{ id: "a" }] };
  const result = { role: "tool", tool_call_id: "a" };
  expect(requestFault([user, call, result])).toBeUndefined();
  expect(requestFault([user, user])).toBe("user follows user");
  expect(requestFault([user, call, user])).toBe("a call has no result");
  expect(requestFault([user, call, result, result])).toBe("a result has no call");
  expect(requestFault([user, call, result, call, result])).toBe("two calls have one id");
});
