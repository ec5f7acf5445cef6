import type { Store } from "../store/port.ts";
import { type ContractCheck, contractCheck } from "./contract-check.ts";
import { COMMIT_CHECKS } from "./store-checks/commits.ts";
import { FILE_CHECKS } from "./store-checks/files.ts";
import { LANE_CHECKS } from "./store-checks/lanes.ts";
import { RECORD_CHECKS } from "./store-checks/records.ts";
import { ROW_CHECKS } from "./store-checks/rows.ts";
import { Subject } from "./store-checks/subject.ts";
import { TRANSCRIPT_CHECKS } from "./store-checks/transcripts.ts";

const CHECKS = {
  ...COMMIT_CHECKS,
  ...ROW_CHECKS,
  ...TRANSCRIPT_CHECKS,
  ...FILE_CHECKS,
  ...LANE_CHECKS,
  ...RECORD_CHECKS,
};

/**
 * What every store must do, for any test runner. `makeStore` gives an empty store, not yet open. The checks close it
 * and open it again, and it must then hold all that it held.
 */
export function storeContract(makeStore: () => Store | Promise<Store>): ContractCheck[] {
  return Object.entries(CHECKS).map(([name, check]) =>
    contractCheck(name, async () => {
      const store = await makeStore();
      const subject = new Subject(store);
      await store.open(subject);
      await check(subject, store).finally(() => store.close());
      return subject.missing;
    }),
  );
}
