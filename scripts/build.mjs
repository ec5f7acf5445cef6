// Builds dist/: the types by tsc, and the code by esbuild. Node starts a third faster from a few chunks than from
// hundreds of modules. All entry points are built together, so that they share one copy of everything.
import { execSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { bin, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const PUBLIC = [...Object.values(bin), ...Object.values(exports)].filter((path) => path.endsWith(".js"));
/** What the scripts, the benchmarks and the tests' child processes import besides. */
const INTERNAL = [
  "config/schema",
  "gateway/runtime",
  "server/client",
  "store/files/lock/index",
  "store/open",
  "testing/chat-user",
];

rmSync("dist", { recursive: true, force: true });
await import("./build-page.mjs");
execSync("npx tsc --emitDeclarationOnly", { stdio: "inherit" });
await build({
  entryPoints: [
    ...PUBLIC.map((path) => path.replace(/^(\.\/)?dist\//, "").replace(/\.js$/, ".ts")),
    ...INTERNAL.map((name) => `src/${name}.ts`),
  ],
  outbase: ".",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  external: ["#page-files"],
  plugins: [
    {
      name: "late-packages",
      // It must stay CommonJS, for the reason that it gives.
      setup: (bundler) =>
        bundler.onResolve({ filter: /late-packages\.cjs$/ }, () => ({ path: "#late-packages", external: true })),
    },
  ],
});
copyFileSync("src/base/late-packages.cjs", "dist/late-packages.cjs");
chmodSync(bin.hawser, 0o755);
