import type { z } from "zod";
import { HawserError } from "../base/errors.ts";
import { didYouMean } from "../base/text.ts";
import { languageFaults } from "../language/config.ts";
import { configuredPolicy, DEFAULT_ACCOUNT, mergePolicies } from "./bots.ts";
import { type ChannelPolicy, optionsSchemaOn } from "./channel-schema.ts";
import { contradictions } from "./contradictions.ts";
import { asSchemaExpects } from "./plain-values.ts";
import { type Config, configSchema } from "./schema.ts";
import { unmatchedIds } from "./unmatched-ids.ts";

/** Checks a config and fills in the defaults. Throws a `HawserError` that lists every fault by its path. */
export function parseConfig(input: unknown): Config {
  const config = parseWith(configSchema, asSchemaExpects(configSchema, input ?? {}), "The config");
  refuseIfAny([...contradictions(config), ...languageFaults(config)], "The config");
  return config;
}

/** Checks an adapter's options, and lays them over what the config says of its bot. */
export function parseBotSettings(
  config: Config,
  { channel, options, secrets }: { channel: string; options?: unknown; secrets?: unknown },
): { accountId: string; settings: ChannelPolicy } {
  const schema = optionsSchemaOn(channel);
  const subject = `The ${channel} adapter's options object`;
  const { accountId = DEFAULT_ACCOUNT, ...own } = parseWith(schema, asSchemaExpects(schema, options ?? {}), subject);
  const settings = mergePolicies(configuredPolicy(config, channel, accountId), own);
  // A bot that logs in talks to the real platform. A fake channel has no secrets, and takes any id.
  if (secrets) refuseIfAny(unmatchedIds(config, channel, settings), `The config for ${channel}`);
  return { accountId, settings };
}

export function parseWith<Schema extends z.ZodType>(schema: Schema, input: unknown, subject: string): z.output<Schema> {
  const { data, error } = schema.safeParse(input);
  refuseIfAny(error?.issues.flatMap((issue) => describe(schema, issue, [])) ?? [], subject);
  return data as z.output<Schema>;
}

export function refuseIfAny(faults: string[], subject: string): void {
  if (faults.length === 0) return;
  throw new HawserError("bad-config", [`${subject} is not valid:`, ...faults.slice(0, 20)].join("\n  "));
}

function describe(schema: z.ZodType, issue: z.core.$ZodIssue, outer: PropertyKey[]): string[] {
  const path = [...outer, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    const valid = keysAt(schema, path);
    return issue.keys.slice(0, 20).map((key) => {
      return `${pathText([...path, key])}: unknown key.${didYouMean(key, valid)} Expected one of: ${valid.join(", ")}`;
    });
  }
  if (issue.code === "invalid_union") {
    // The branch that got inside the value knows best what is wrong with it.
    const closest = issue.errors.find((branch) =>
      branch.some((inner) => inner.path.length > 0 || inner.code === "custom"),
    );
    if (closest) return closest.flatMap((inner) => describe(schema, inner, path));
  }
  const message = issue.code === "invalid_key" ? issue.issues[0]!.message : issue.message;
  return [`${pathText(path)}: ${message.replace(/^Invalid (input|option): /, "")}`];
}

function pathText(path: PropertyKey[]): string {
  const text = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  return text.slice(1) || "(top level)";
}

function keysAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const [step, ...rest] = path;
  if ("innerType" in def) return keysAt(def.innerType, path);
  if (def.type === "union") return def.options.flatMap((option) => keysAt(option, path));
  if (def.type === "array") return keysAt(def.element, rest);
  if (def.type === "record") return keysAt(def.valueType, rest);
  if (def.type !== "object") return [];
  return step === undefined ? Object.keys(def.shape) : keysAt(def.shape[step as string] ?? def.catchall!, rest);
}
