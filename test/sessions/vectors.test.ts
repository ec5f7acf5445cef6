import { expiryReason, parseConfig, planCleanup, sessionKey } from "hawser";
import { describe, expect, test } from "vitest";
import { highWater } from "../../src/operator/cleanup-plan.ts";
import freshness from "../vectors/freshness.json" with { type: "json" };
import maintenance from "../vectors/maintenance.json" with { type: "json" };
import keys from "../vectors/session-keys.json" with { type: "json" };

describe("session keys", () => {
  test.each(keys.cases as any[])("$id is $key", ({ config, origin, agentId, key }) => {
    expect(sessionKey(parseConfig(config), origin, agentId)).toBe(key);
  });

  test.each(keys.apart as any[])("stay apart: $why", ({ config, a, b }) => {
    expect(sessionKey(parseConfig(config), a)).not.toBe(sessionKey(parseConfig(config), b));
  });

  test.each(keys.invalid)("refuses doubtful links %#", (config) => {
    expect(() => parseConfig(config)).toThrow(/session\.identityLinks/);
  });
});

test.each(freshness.cases as any[])("expiry $id ($topic)", ({ config, row, origin, now, fresh }) => {
  expect(expiryReason(parseConfig(config), { sessionId: "s", ...row }, origin, now) === undefined).toBe(fresh);
});

test.each(maintenance.cases as any[])("cleanup plan $id", ({ config, rows, options, plan }) => {
  const steps = planCleanup(parseConfig(config), rows, options);
  expect(Object.fromEntries(steps.map(({ key, action }) => [key, action]))).toEqual(plan);
});

test.each(maintenance.highWater)("a cap of $maxEntries is enforced at $highWater rows", (vector) => {
  expect(highWater(vector.maxEntries)).toBe(vector.highWater);
});

test("a cleanup plan does not depend on the order in which a store gives its rows", () => {
  const config = parseConfig({ session: { maintenance: { maxEntries: 1, pruneAfter: "1d" } } });
  const now = Date.UTC(2030, 0, 1);
  const rows = Object.entries({ a: 0, b: 0, c: now, d: now }).map(([id, updatedAt]) => [
    `agent:main:telegram:direct:${id}`,
    { sessionId: id, updatedAt },
  ]);
  for (const ordered of [rows, rows.toReversed()])
    expect(planCleanup(config, Object.fromEntries(ordered), { now }).map(({ key }) => key.at(-1))).toEqual([
      "a",
      "b",
      "c",
    ]);
});
