import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The slow tests: they start processes, a browser or a database, or play many conversations, or whole ones through real SDKs. */
const SYSTEM = [
  "test/{backup,buttons,cli,connections,crash,docs,flood,mcp,page,postgres,upgrade}/*.test.ts",
  "test/{approvals,context,docking}/platforms.test.ts",
  "test/{discord,slack}/{commands,messages,receivers}.test.ts",
  "test/automation/cli-backends.test.ts",
  "test/chat-sdk/docking.test.ts",
  "test/context/{catch-up,emulators}.test.ts",
  "test/{agent,docking,gateway}/*.property.test.ts",
  "test/openclaw/{command,slips}.test.ts",
  "test/server/{health,postgres}.test.ts",
  "test/store/{lost-lists,power-loss}.test.ts",
  "test/telegram/gateway.test.ts",
];

export default defineConfig({
  resolve: {
    // The examples import the package by name.
    alias: [
      { find: /^hawser$/, replacement: source("src/index.ts") },
      { find: /^hawser\/testing$/, replacement: source("src/testing/index.ts") },
      { find: /^hawser\/postgres$/, replacement: source("src/store/postgres/index.ts") },
      { find: /^hawser\/([\w-]+)$/, replacement: source("adapters/$1/index.ts") },
    ],
  },
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      {
        extends: true,
        // The default leaves one core idle, which on two is half of them.
        test: { name: "quick", include: ["test/**/*.test.ts"], exclude: SYSTEM, maxWorkers: "100%" },
      },
      { extends: true, test: { name: "system", include: SYSTEM, sequence: { groupOrder: 1 } } },
    ],
  },
});
