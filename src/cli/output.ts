// All that the CLI prints passes through here, so that no name or message from a chat can steer the terminal.
import { HawserError, messageOf } from "../base/errors.ts";
import { type Logger, stderrLogger } from "../base/log.ts";

// Control characters other than tab and newline, and those that reorder text.
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, "\ufffd");
}

export function oneLine(text: string): string {
  return printable(text.replace(/\s+/g, " "));
}

export function print(...lines: (string | false | undefined)[]): void {
  process.stdout.write(`${printable(lines.filter((line) => typeof line === "string").join("\n"))}\n`);
}

export function printJson(value: unknown): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(UNSAFE, escape)}\n`);
}

/** Every line but the first is indented, so that text from a chat cannot pass for an entry of its own. */
function logEntry(message: string): string {
  return printable(message).replace(/\n(?=\S)/g, "\n  ");
}

let lastError: string | undefined;

export const logger: Logger = {
  info: (message) => stderrLogger.info(logEntry(message)),
  warn: (message) => stderrLogger.warn(logEntry(message)),
  error: (message) => stderrLogger.error(logEntry((lastError = message))),
};

/** Only a fault in Hawser itself is shown with its stack. */
export function reportFailure(error: unknown): void {
  process.exitCode = 1;
  const isBug = error instanceof Error && !(error instanceof HawserError) && !("code" in error);
  const message = (isBug && error.stack) || messageOf(error);
  // A gateway that cannot start has logged why.
  if (message !== lastError) logger.error(message);
}

/** Rewrites one line on a terminal; `""` clears it. Pipes and files get nothing. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}
