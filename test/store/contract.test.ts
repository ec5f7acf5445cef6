import { describe, test } from "vitest";
import { memoryStore } from "../../src/store/memory.ts";
import { storeContract } from "../../src/testing/store-contract.ts";

describe("memory store", () => {
  for (const contract of storeContract(memoryStore)) test(contract.name, () => contract.run());
});
