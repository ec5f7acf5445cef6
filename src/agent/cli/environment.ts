import type { Secrets } from "../../base/log.ts";

/** These are left out even if this gateway does not use them: the bot may be disabled, or the store the host's own. */
const GATEWAY_VARIABLE = /(^|_)(HAWSER|TELEGRAM|DISCORD|SLACK|BOT)_(\w+_)?(TOKEN|SECRET)$|^PGPASSWORD$/i;
const DATABASE_PASSWORD = /^postgres(ql)?:\/\/([^/]*:[^/]*@|.*[?&]password=)/;

/** The environment for a program. An agent can print its variables, so the gateway's secrets are left out. */
export function environmentFor(env: NodeJS.ProcessEnv, secrets: Secrets, keep: string[] = []): NodeJS.ProcessEnv {
  const isSecret = (name: string, value: string): boolean =>
    GATEWAY_VARIABLE.test(name) ||
    DATABASE_PASSWORD.test(value) ||
    secrets.redact(`${name}=${value}`) !== `${name}=${value}`;
  return Object.fromEntries(
    Object.entries(env).filter(([name, value = ""]) => keep.includes(name) || !isSecret(name, value)),
  );
}
