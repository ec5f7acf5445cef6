import { HawserError } from "../base/errors.ts";
import { printable } from "./output.ts";

/** Throws unless the operator agrees. Without a terminal to ask on, only `--yes` agrees. */
export async function requireConsent(consequence: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY)
    throw new HawserError("bad-input", `${consequence} Nothing was changed. To go ahead, add --yes.`);
  const { confirm } = await import("@clack/prompts");
  const message = `${printable(consequence)} Go ahead?`;
  if ((await confirm({ message, initialValue: false, output: process.stderr })) !== true)
    throw new HawserError("bad-input", "Nothing was changed.");
}
