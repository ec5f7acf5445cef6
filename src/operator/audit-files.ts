import { chmodSync, existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { count } from "../base/text.ts";
import type { Finding } from "./finding.ts";

const OTHERS = 0o077;
const OTHERS_WRITE = 0o022;

interface Exposed {
  path: string;
  mode: number;
}

/**
 * Checks the config file, the state folder and the agents' state in it. Whatever else shares that folder is not
 * Hawser's, and is left alone. With `fix` it takes others' rights away first, and lists what it changed.
 */
export function auditFiles(
  configPath: string,
  stateDir: string,
  fix = false,
): { findings: Finding[]; fixed: string[] } {
  // Windows has access lists instead of modes.
  if (process.platform === "win32") return { findings: [], fixed: [] };
  const inConfig = (): Exposed[] => (existsSync(configPath) ? [...exposedIn(realpathSync(configPath), false)] : []);
  const inState = (): Exposed[] =>
    existsSync(stateDir)
      ? [...exposedIn(realpathSync(stateDir), false), ...exposedIn(join(stateDir, "agents"), true)]
      : [];

  const fixed = fix ? [...inConfig(), ...inState()].filter(makePrivate).map(({ path }) => path) : [];
  const findings = [
    ...describe("fs.config", "the config file, which may hold tokens", inConfig()),
    ...describe("fs.state", "the state, which holds people's messages", inState()),
  ];
  return { findings, fixed };
}

/** Links are not followed, so that a fix stays inside the folder. */
function* exposedIn(path: string, deep: boolean): Iterable<Exposed> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isSymbolicLink()) return;
  if (stats.mode & OTHERS) yield { path, mode: stats.mode & 0o777 };
  if (deep && stats.isDirectory()) for (const name of readdirSync(path)) yield* exposedIn(join(path, name), deep);
}

function makePrivate({ path, mode }: Exposed): boolean {
  try {
    chmodSync(path, mode & ~OTHERS);
    return true;
  } catch {
    // Someone else's file, or one that a running gateway has just renamed. The check that follows tells which.
    return false;
  }
}

function describe(check: string, what: string, exposed: Exposed[]): Finding[] {
  if (exposed.length === 0) return [];
  const isWritable = exposed.some(({ mode }) => mode & OTHERS_WRITE);
  const examples = exposed.slice(0, 3).map(({ path, mode }) => `${path} is ${mode.toString(8)}`);
  return [
    {
      checkId: `${check}.${isWritable ? "writable" : "readable"}`,
      severity: isWritable ? "critical" : "warn",
      title: `Modes let other users ${isWritable ? "change" : "read"} ${what}`,
      detail: `${examples.join("; ")}${exposed.length > 3 ? `; and ${count(exposed.length - 3)} more` : ""}.`,
      remediation: "Run `hawser security audit --fix` as their owner. Files should be 600 and folders 700.",
    },
  ];
}
