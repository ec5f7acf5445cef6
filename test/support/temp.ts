import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that lasts for one test. One that is made inside `onTestFinished` is never removed. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), "hawser-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}
