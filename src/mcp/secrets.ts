import { passwordsIn } from "../config/bots.ts";
import type { ServerConfig } from "./config.ts";

const SECRET_NAME = /(key|token|secret|password|pass|pat|auth|authorization|cookie)$/i;
const SCHEME = /^(Bearer|Basic|Token) +/i;
const OPTION = /^--?[\w-]+$/;
/** A setting inside a value: `--token=x`, `Authorization: Bearer x`, or a field of JSON. */
const INNER_SETTING = /([\w-]+)"?\s*[:=]\s*"?([^",;]+)/g;

type Named = [name: string, value: string];

/** The keys and passwords that a server is given. It may print them when it fails. */
export function secretsOf({ args = [], env, headers }: ServerConfig): string[] {
  const given = [...Object.entries({ ...env, ...headers }), ...args.map(withOptionName)];
  const named = [...given, ...given.flatMap(([, value]) => settingsIn(value))];
  const keys = named.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value.replace(SCHEME, ""));
  return [...keys, ...given.flatMap(([, value]) => passwordsIn(value))];
}

/** In `--api-key x`, the argument `x` is named by the one before it. */
function withOptionName(arg: string, index: number, args: string[]): Named {
  const before = args[index - 1] ?? "";
  return [OPTION.test(before) && !OPTION.test(arg) ? before : "", arg];
}

function settingsIn(text: string): Named[] {
  return Array.from(text.matchAll(INNER_SETTING), ([, name, value]) => [name!, value!]);
}
