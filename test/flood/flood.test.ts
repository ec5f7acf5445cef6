// Small floods, which are not timed. `npm run test:flood` runs them all, at full size.
import { expect, test } from "vitest";
import { floodRun } from "./flood-run.mjs";
import { FLOODS } from "./floods.mjs";

test.each([
  ["exports of a long transcript while files are refused", 0.4],
  ["long answers in many threads while Slack answers 429", 0.03],
  ["albums of the largest pictures", 0.05],
  ["commands between messages", 0.1],
])("the gateway outlives %s, answers another user, and opens again", { timeout: 180_000 }, async (name, share) => {
  const { flooded, asked, answers } = await floodRun(FLOODS[name], { share, chatsAfter: 10 });
  expect(flooded).toBeGreaterThanOrEqual(20);
  // The kill may repeat the last answer before it.
  expect([...new Set(answers)]).toEqual(asked.map((tag: string) => `re: ${tag}`));
});
