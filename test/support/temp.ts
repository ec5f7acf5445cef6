import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that lasts for one test. One that is made inside `onTestFinished` is never removed. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), "hawser-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** The path and text of every file under a folder. */
export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => ({ path, text: readFileSync(path, "utf8") }));

export const filesWith = (folder: string, words: string) =>
  filesIn(folder)
    .filter(({ text }) => text.includes(words))
    .map(({ path }) => path);
