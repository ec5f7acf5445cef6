import { describe, test } from "vitest";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { storeContract } from "../../src/testing/store-contract.ts";
import { tempDir } from "../support/temp.ts";

describe.each([
  ["memory store", memoryStore],
  ["file store", () => fileStore({ stateDir: tempDir() })],
])("%s", (_, makeStore) => {
  for (const contract of storeContract(makeStore)) test(contract.name, (context) => contract.run(context));
});
