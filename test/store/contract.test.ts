import { describe, test } from "vitest";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { storeContract } from "../../src/testing/store-contract.ts";
import { scratchFolder } from "./support.ts";

describe.each([
  ["memory store", memoryStore],
  ["file store", () => fileStore({ stateDir: scratchFolder() })],
])("%s", (_, makeStore) => {
  for (const contract of storeContract(makeStore)) test(contract.name, () => contract.run());
});
