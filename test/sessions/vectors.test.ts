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
