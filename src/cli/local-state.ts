import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { logger } from "./output.ts";

/** A gateway in the user's own program saves in its working folder, and the CLI uses the home folder by default. */
export function pointToLocalState(): void {
  const here = stateIn(".");
  if (!here || here === stateIn(homedir())) return;
  logger.warn("This command uses ~/.hawser. For the gateway that saves in this folder, add --state-dir .hawser.");
}

function stateIn(folder: string): string | undefined {
  const path = join(folder, ".hawser/agents");
  return existsSync(path) ? realpathSync(path) : undefined;
}
