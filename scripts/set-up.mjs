// Lets `npm start` and `npm test` work in a fresh clone: installs when needed, then builds.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Standard input and output stay free for the chat that follows.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  run("npm ci --include=dev --ignore-scripts --no-audit --no-fund");
}
run("npm run --silent build");
