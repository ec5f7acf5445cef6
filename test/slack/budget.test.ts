import { expect, it } from "vitest";
import { Budget } from "../../adapters/shared/budget.ts";

it("holds previews back for no more than a minute after the clock steps back", () => {
  let now = 365 * 86_400_000;
  const budget = new Budget({ now: () => now } as any, 60, 1);
  Budget.spend(budget);
  now = 0;
  expect(() => Budget.spend(budget)).toThrow(expect.objectContaining({ retryAfterMs: 60_000 }));
  now = 60_000;
  expect(() => Budget.spend(budget)).not.toThrow();
});
