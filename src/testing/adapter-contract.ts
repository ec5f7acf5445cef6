import type { Adapter } from "../channel/adapter.ts";
import { type Check, CHECKS } from "./adapter-checks.ts";
import type { AdapterHarness } from "./adapter-harness.ts";
import { namesUsers, Trial } from "./adapter-trial.ts";
import { type ContractCheck, contractCheck } from "./contract-check.ts";

export type { AdapterHarness };

/** What every adapter must do, for any test runner: `for (const { name, run } of adapterContract(make)) it(name, run)`. */
export function adapterContract(
  makeHarness: () => AdapterHarness | Promise<AdapterHarness>,
  { patienceMs = 10_000 }: { /** How long to wait for the platform or the adapter. */ patienceMs?: number } = {},
): ContractCheck[] {
  return Object.entries(CHECKS).map(([name, check]) =>
    contractCheck(name, async () => attempt(check, await makeHarness(), patienceMs)),
  );
}

/** Returns what the check lacks, if it could not run. */
async function attempt(check: Check, harness: AdapterHarness, patienceMs: number): Promise<string | undefined> {
  const { adapter } = harness;
  const trial = new Trial(harness, patienceMs);
  try {
    // An adapter may learn what it can do only by logging in.
    await adapter.listen(trial);
    const missing = check.needs?.find((need) => !has(harness, need));
    if (!missing) await check.run(trial, adapter as Required<Adapter>, harness as Required<AdapterHarness>);
    return missing === "two users" ? "two users: write(text, user) and shown(user)" : missing;
  } finally {
    try {
      await trial.stop();
      await adapter.close?.();
    } finally {
      await harness.close?.();
    }
  }
}

function has(harness: AdapterHarness, need: string): boolean {
  if (need === "two users") return namesUsers(harness);
  const [owner, member] = need.split(".");
  return Boolean(Reflect.get(owner === "adapter" ? harness.adapter : harness, member!));
}
