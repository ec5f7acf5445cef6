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

/** The quick tests that need a process of their own: they replace modules, or change what a whole process shares. */
const QUICK_ALONE = [
  "test/examples/{discord,slack,telegram}.test.ts",
  "test/language/{loading,menu-loading}.test.ts",
  "test/provider/retries.test.ts",
  "test/store/history-cache.test.ts",
];

/** The default leaves one core idle, which on two is half of them. */
const QUICK = { maxWorkers: "100%", unstubEnvs: true };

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
        // These files share their processes, because loading the source again for each would double the time.
        test: {
          ...QUICK,
          name: "quick",
          include: ["test/**/*.test.ts"],
          exclude: [...SYSTEM, ...QUICK_ALONE],
          isolate: false,
        },
      },
      { extends: true, test: { ...QUICK, name: "quick-alone", include: QUICK_ALONE } },
      { extends: true, test: { name: "system", include: SYSTEM, sequence: { groupOrder: 1 } } },
    ],
  },
});
