// Compiles src/ and adapters/ into dist/.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, rmSync } from "node:fs";

const PAGE = "src/server/page";

rmSync("dist", { recursive: true, force: true });
// The page's script is compiled apart, so that only it sees the browser's globals.
for (const project of [PAGE, "."]) execSync(`npx tsc -p ${project}`, { stdio: "inherit" });
cpSync(PAGE, `dist/${PAGE}`, { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
if (existsSync("dist/src/cli/main.js")) chmodSync("dist/src/cli/main.js", 0o755);
