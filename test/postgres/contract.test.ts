import { randomUUID } from "node:crypto";
import { describe, test } from "vitest";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { storeContract } from "../../src/testing/store-contract.ts";
import { serverUrl } from "./support.ts";

describe.skipIf(!serverUrl)("PostgreSQL store", () => {
  const makeStore = () => postgresStore({ url: serverUrl, agentId: randomUUID() });
  for (const contract of storeContract(makeStore)) test(contract.name, (context) => contract.run(context));
});
