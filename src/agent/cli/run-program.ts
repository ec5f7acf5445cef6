import { spawn } from "node:child_process";
import pidtree from "pidtree";
import { SECOND, systemClock } from "../../base/clock.ts";
import { ModelError } from "../model-error.ts";

export interface Exit {
  /** How it ended, such as `exit code 1`. Undefined if all was well. */
  fault: string | undefined;
  stdout: string;
  /** Only its end. */
  stderr: string;
}

const MAX_OUTPUT_MIB = 16;
const MAX_STDERR_LENGTH = 8000;
const GRACE_MS = SECOND;

const START_FAULTS: Record<string, string> = {
  ENOENT: "it was not found. Install it, or give its full path as the backend's command",
  EACCES: "it is not executable",
  E2BIG: 'the prompt is too long for an argument. Set the backend\'s input to "stdin"',
};

/** Runs a program with no shell. An abort, or too much output, ends it and all that it started. */
export function runProgram(
  command: string,
  args: string[],
  { stdin, env, signal }: { stdin: string; env: NodeJS.ProcessEnv; signal: AbortSignal },
): Promise<Exit> {
  return new Promise<Exit>((resolve, reject) => {
    signal.throwIfAborted();
    // In a process group of its own, so that one signal also reaches descendants whose parent has gone.
    const child = spawn(command, args, { env, detached: process.platform !== "win32", windowsHide: true });
    child.on("error", reject);
    const { pid } = child;
    if (pid === undefined) return;

    const stdout: Buffer[] = [];
    let bytes = 0;
    let stderr = "";
    const killNow = (): void => send("SIGKILL", [-pid, pid]);
    const stop = (reason: unknown): void => {
      signal.removeEventListener("abort", onAbort);
      child.stdout.removeAllListeners("data");
      void endTree(pid).finally(() => process.off("exit", killNow));
      reject(reason);
    };
    const onAbort = (): void => stop(signal.reason);
    signal.addEventListener("abort", onAbort);
    process.once("exit", killNow);

    child.stdout.on("data", (chunk: Buffer) => {
      if ((bytes += chunk.length) <= MAX_OUTPUT_MIB * 2 ** 20) stdout.push(chunk);
      else stop(new ModelError("account", `${command} printed more than ${MAX_OUTPUT_MIB} MiB.`));
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-MAX_STDERR_LENGTH)));
    // A program that exits without reading says why itself.
    child.stdin.on("error", () => {}).end(stdin);

    // Something that it left running may hold the pipes open for ever.
    child.on("exit", () => {
      const closePipes = (): void => void setImmediate(() => child.stdio.forEach((pipe) => pipe?.destroy()));
      systemClock.after(GRACE_MS, closePipes, true);
    });
    child.on("close", (code, killedBy) => {
      signal.removeEventListener("abort", onAbort);
      process.off("exit", killNow);
      const fault = code === 0 ? undefined : (killedBy ?? `exit code ${code}`);
      resolve({ fault, stdout: Buffer.concat(stdout).toString(), stderr });
    });
  }).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall?.startsWith("spawn")) throw error;
    throw new ModelError("account", `Could not run "${command}": ${START_FAULTS[error.code!] ?? error.code}.`);
  });
}

/** Asks first, so that a program can save its conversation, and then insists. */
export async function endTree(pid: number): Promise<void> {
  // Agents often run their tools in groups of their own, which only the process table shows.
  const targets = [-pid, pid, ...(await pidtree(pid).catch(() => []))];
  send("SIGTERM", targets);
  const insist = (): void => send("SIGKILL", targets);
  process.once("exit", insist);
  await new Promise<void>((resolve) => systemClock.after(GRACE_MS, resolve, true));
  process.off("exit", insist);
  insist();
}

function send(signal: NodeJS.Signals, pids: number[]): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has already ended.
    }
  }
}
