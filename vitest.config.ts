import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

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
  test: { include: ["test/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 },
});
