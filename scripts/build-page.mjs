// Bundles the page into one module of strings, so that a host's own bundler carries it along like any other code.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

const PAGE = "src/server/page";

const { outputFiles, metafile } = await build({
  entryPoints: [`${PAGE}/main.tsx`, { in: `${PAGE}/styles/index.css`, out: "style" }],
  outdir: "page",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  metafile: true,
  write: false,
});

const files = Object.fromEntries([
  ...outputFiles.map(({ path, text }) => [basename(path), text]),
  ...["index.html", "icon.svg"].map((name) => [name, readFileSync(`${PAGE}/${name}`, "utf8")]),
]);

const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => /^node_modules\/[^/]+/.exec(path) ?? []));
const licences = [...libraries].map((folder) => `${basename(folder)}\n\n${readFileSync(`${folder}/LICENSE`, "utf8")}`);

mkdirSync("dist", { recursive: true });
writeFileSync("dist/page-files.js", `export default ${JSON.stringify(files)};\n`);
writeFileSync("dist/page-licences.txt", licences.join("\n\n"));
