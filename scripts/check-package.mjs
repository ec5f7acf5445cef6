// Installs the package outside the checkout as a user would, and tries it there: its bin, its imports, its types, and
// the code in the examples, the README, the library guide and test/package, with each major of the AI SDK.
// With --git it installs from this repository's HEAD.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { startTelegram } from "../test/rig/telegram.mjs";
import { checkBundlesWithoutPeers, checkBundlesWithPeers } from "./check-bundles.mjs";

const FOR_THE_EXAMPLES = [
  "@types/node",
  "@types/luxon",
  "@chat-adapter/whatsapp",
  "@xmpp/client",
  "@types/xmpp__client",
];
const AI_SDK_MAJORS = [
  ["ai@6", "@ai-sdk/openai-compatible@2", "@ai-sdk/anthropic@3", "zod@4"],
  ["ai@7", "@ai-sdk/openai-compatible@3", "@ai-sdk/anthropic@4", "zod@4"],
];

const { peerDependencies, devDependencies, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const project = mkdtempSync(join(tmpdir(), "hawser-package-"));
const env = { ...process.env, ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "", HAWSER_STATE_DIR: join(project, "state") };
const run = (cwd, [command, ...args], input) =>
  execFileSync(command, args, { cwd, env, input, encoding: "utf8", stdio: ["pipe", "pipe", "inherit"] });
const install = (...packages) =>
  run(project, ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages]);

async function answerOnTelegram() {
  const telegram = await startTelegram();
  writeFileSync(
    join(project, "hawser.json5"),
    JSON.stringify({ channels: { telegram: { ...telegram.config, dmPolicy: "open" } } }),
  );
  const gateway = spawn("node_modules/.bin/hawser", ["start", "--config", "hawser.json5"], {
    cwd: project,
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(gateway, "exit");
  try {
    telegram.dm(1, "hello");
    return (await telegram.next(undefined, 60_000)).text;
  } finally {
    gateway.kill();
    await exited;
    await telegram.close();
  }
}

try {
  run(".", ["npm", "run", "build"]);
  run(".", ["node", "scripts/config-reference.mjs", "--check"]);
  const tarball = join(
    project,
    run(".", ["npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", project]).trim(),
  );
  run(".", ["npx", "publint", "--strict", tarball]);
  run(".", ["npx", "attw", "--profile", "esm-only", tarball]);

  writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module", private: true }));
  writeFileSync(join(project, "hawser.json5"), "{}");
  install(process.argv.includes("--git") ? `git+${pathToFileURL(resolve(".")).href}` : tarball);
  assert.match(
    run(project, ["npx", "hawser", "chat", "--config", "hawser.json5"], "hello\n/status\n"),
    /You said: hello[^]*offline\/echo/,
  );
  await checkBundlesWithoutPeers(project);
  const addOns = readdirSync(project, { recursive: true }).filter((path) => path.endsWith(".node"));
  assert.deepEqual(addOns, [], "A native add-on was installed");

  install(
    ...Object.entries(peerDependencies).map((peer) => peer.join("@")),
    ...FOR_THE_EXAMPLES.map((name) => `${name}@${devDependencies[name]}`),
  );
  for (const subpath of Object.keys(exports).filter((path) => !path.endsWith(".json"))) {
    const script = `console.log(Object.keys(await import("hawser${subpath.slice(1)}")).length)`;
    assert.ok(
      Number(run(project, ["node", "--input-type=module", "--eval", script])) > 0,
      `hawser${subpath.slice(1)} exports nothing`,
    );
  }

  assert.match(await answerOnTelegram(), /You said: hello/);
  await checkBundlesWithPeers(project);

  cpSync("examples", join(project, "examples"), { recursive: true });
  for (const page of [
    "README.md",
    ...["library", "commands", "replies", "approvals", "state", "acting", "exports"].map((name) => `docs/${name}.md`),
  ]) {
    for (const [index, [, code]] of [...readFileSync(page, "utf8").matchAll(/```ts\n([^]*?)```/g)].entries()) {
      writeFileSync(join(project, `${page.replace(/\W/g, "-")}-${index}.ts`), code);
    }
  }
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    rootDir: ".",
    outDir: "compiled",
    skipLibCheck: true,
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  cpSync("test/package", join(project, "hosts"), { recursive: true });
  for (const packages of AI_SDK_MAJORS) {
    install(...packages);
    run(".", ["npx", "tsc", "--project", project]);
    for (const name of readdirSync("test/package"))
      run(project, ["node", `compiled/hosts/${name.replace(/ts$/, "js")}`]);
  }
  console.log("The package installs, runs, bundles and type-checks outside the checkout.");
} catch (error) {
  console.error(error.stdout || error.message);
  process.exitCode = 1;
} finally {
  rmSync(project, { recursive: true, force: true });
}
