import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { homeWithBot } from "../support/cli.ts";
import { eventually } from "../support/waiting.ts";

async function homeWithPlugins(files: Record<string, string | undefined>) {
  const home = await homeWithBot(undefined, { plugins: Object.keys(files) });
  for (const [name, code] of Object.entries(files)) if (code) writeFileSync(join(home.stateDir, name), code);
  return home;
}

test("plugins run in order, and have finished before a message that was waiting is taken", async () => {
  const home = await homeWithPlugins({
    "./first #1.mjs": `export default (gateway) => gateway.use((ctx, next) => { globalThis.order = ["first"]; return next(); });`,
    "second.cjs": `module.exports = async (gateway) => {
      gateway.use((ctx, next) => { order.push("second"); return next(); });
      await gateway.ready;
      await gateway.notify("The shop is open.");
      gateway.command("order", () => order.join(" then "));
    };`,
  });
  home.telegram.dm(1, "/order");
  await home.start();
  expect(await home.heard(1, "")).toBe("first then second");
});

test.each([
  ["is missing", undefined, "failed: There is no such file."],
  ["has no default export", "export const shop = () => {};", "default export must be a function"],
  ["cannot be parsed", "export default (", "Unexpected end of input"],
  ["lacks a package", 'import "no-such-shop";', "Cannot find package 'no-such-shop'"],
  ["throws", 'export default async () => {\n  throw new Error("no stock");\n};', "failed at line 2: no stock"],
])("a plugin that %s is named, and no message is taken", async (_, code, words) => {
  const home = await homeWithPlugins({ "shop.mjs": code });
  home.telegram.dm(1, "#m1");
  const { code: exitCode, stderr } = await home.run("start");
  expect(exitCode).toBe(1);
  expect(stderr).toContain(`The plugin ${join(home.stateDir, "shop.mjs")} failed`);
  expect(stderr).toContain(words);
  expect(home.telegram.pending()).toBe(1);
});

test.each([
  ["is imported", "await wait(); export default () => {};"],
  ["runs", "export default wait;"],
])("a signal stops the start, and names a plugin that hangs as it %s", async (_, code) => {
  const wait = 'const wait = () => new Promise(() => console.log("waiting"));';
  const home = await homeWithPlugins({ "shop.mjs": wait + code });
  const gateway = home.launch("start");
  await eventually(() => expect(gateway.stdout).toContain("waiting"));
  expect((await gateway.stop("SIGHUP")).stderr).toContain("shop.mjs failed: It had not finished");
});
