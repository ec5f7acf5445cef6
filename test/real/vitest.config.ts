import { defineConfig } from "vitest/config";
import usual from "../../vitest.config.ts";

const PATIENCE = 10 * 60_000;

export default defineConfig({
  resolve: usual.resolve,
  test: {
    include: ["test/real/*.real.ts"],
    testTimeout: PATIENCE,
    hookTimeout: PATIENCE,
    maxWorkers: 1,
    reporters: ["verbose"],
  },
});
