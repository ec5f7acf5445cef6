import { randomUUID } from "node:crypto";
import { fileStore } from "../../src/store/files/index.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { tempDir } from "./temp.ts";

const url = process.env.HAWSER_TEST_POSTGRES;

/** The stores that last, for `describe.each`. PostgreSQL is among them when a server is at hand. */
export const REAL_STORES = [
  { name: "files", makeStore: () => fileStore({ stateDir: tempDir(), agentId: "main" }) },
  ...(url ? [{ name: "PostgreSQL", makeStore: () => postgresStore({ url, agentId: randomUUID() }) }] : []),
];
