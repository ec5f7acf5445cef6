import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { HawserError } from "../base/errors.ts";
import { logger } from "./output.ts";

/** A gateway in the user's own program saves in its working folder, and the CLI looks in the home folder by default. */
export function pointToLocalState(error: unknown): void {
  if (!(error instanceof HawserError) || error.code !== "not-found") return;
  if (process.cwd() === homedir() || !existsSync(".hawser")) return;
  logger.warn("This command looked in ~/.hawser. For the gateway that saves in this folder, add --state-dir .hawser.");
}
