import { readFileSync } from "node:fs";
import { messageOf } from "../base/errors.ts";
import { type Setting, withoutVariables } from "./setting.ts";
import type { Source } from "./source.ts";

/** A `${VARIABLE}` named after these words. */
export function variableFor(...words: string[]): string {
  return `\${${words.join("_").toUpperCase().replace(/\W/g, "_")}}`;
}

/** A secret, or a reference to one in the environment. One that a vault or a program holds becomes `instead`. */
export function secretOf(setting: Setting, instead: string): string | undefined {
  if (typeof setting.value !== "object" || !setting.exists) return setting.text()?.replace(/^\$(\w+)$/, "$${$1}");
  const id = setting.get("source").word() === "env" && setting.get("id").text();
  setting.read();
  if (id) return `\${${id}}`;
  setting.note(`it is kept outside the config, so it now comes from ${instead}`);
  return instead;
}

export function secretInFile(source: Source, setting: Setting, instead: string): string | undefined {
  const path = setting.text();
  if (!path) return undefined;
  try {
    const secret = readFileSync(source.locate(path), "utf8").trim();
    if (!secret) throw new Error("it is empty");
    return withoutVariables(secret);
  } catch (error) {
    setting.note(`it cannot be read (${messageOf(error)}), so the token now comes from ${instead}`);
    return instead;
  }
}

/** The API key that OpenClaw's set-up saved for a provider. */
export function savedKey(source: Source, provider: string): string | undefined {
  const profiles = source.file(`agents/${source.agentId}/agent/auth-profiles.json`).get("profiles").entries();
  const own = profiles.map(([, profile]) => profile).filter((profile) => profile.get("provider").word() === provider);
  const withKey = own.find((profile) => profile.get("type").word() === "api_key");
  if (!withKey) return own[0]?.note("a subscription's log-in works only in OpenClaw. Use an API key");
  return secretOf(withKey.get("keyRef").or(withKey.get("key")), variableFor(provider, "api_key"));
}
