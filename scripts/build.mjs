// Compiles src/ and adapters/ into dist/, and bundles the page.
import { execSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
await import("./build-page.mjs");
execSync("npx tsc", { stdio: "inherit" });
copyFileSync("src/base/late-packages.cjs", "dist/src/base/late-packages.cjs");
if (existsSync("dist/src/cli/main.js")) chmodSync("dist/src/cli/main.js", 0o755);
