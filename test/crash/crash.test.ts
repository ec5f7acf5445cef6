import { expect, test } from "vitest";
import { crashRun } from "./crash-run.mjs";

test(
  "kill -9 at random moments loses nothing, keeps the order and repeats only a send in flight",
  { timeout: 180_000 },
  async () => {
    const { faults, messages } = await crashRun({ kills: 12, seed: 1 });
    expect(faults).toEqual([]);
    expect(messages).toBeGreaterThan(60);
  },
);
