// Reads what a CLI backend printed.
import { z } from "zod";
import type { CliBackendConfig } from "../../config/schema.ts";
import type { Usage } from "../agent.ts";

export interface Printed {
  text?: string;
  sessionId?: string;
  usage?: Usage;
  /** The program says that the turn failed, whatever its exit code. */
  error?: string;
}

// Programs differ, so a field of another shape counts as absent.
const maybe = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);
const text = maybe(z.string());
const tokens = maybe(z.int().nonnegative());

const eventSchema = z.looseObject({
  type: text,
  subtype: text,
  result: text,
  item: maybe(z.object({ type: text, text })),
  is_error: maybe(z.boolean()),
  message: text,
  error: maybe(z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)])),
  errors: maybe(z.array(z.string())),
  usage: maybe(
    z.object({
      input_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
      output_tokens: tokens,
    }),
  ),
});

type Event = z.output<typeof eventSchema>;

export function readOutput(
  stdout: string,
  { output = "json", sessionIdFields = ["session_id"] }: CliBackendConfig,
): Printed {
  if (output === "text") return { text: stdout.trim() };
  const printed: Printed = {};
  for (const event of (output === "json" ? [stdout] : stdout.split("\n")).flatMap(eventsIn)) {
    const id = sessionIdFields.map((field) => event[field]).find((value) => typeof value === "string");
    const answer = event.result ?? (event.item?.type === "agent_message" ? event.item.text : undefined);
    const error = errorOf(event);
    printed.sessionId = id ?? printed.sessionId;
    printed.usage = usageOf(event) ?? printed.usage;
    printed.text = answer ?? printed.text;
    // An error that the turn outlived, such as a dropped connection, is no failure.
    if (error || answer !== undefined || event.type === "turn.completed") printed.error = error;
  }
  return printed;
}

/** One object, or a list of them. Anything else is a program's chatter. */
function eventsIn(json: string): Event[] {
  try {
    const values: unknown[] = [JSON.parse(json)].flat();
    return values.map((value) => eventSchema.safeParse(value).data).filter((event) => event !== undefined);
  } catch {
    return [];
  }
}

function errorOf({ type, subtype, is_error, error, errors, message, result }: Event): string | undefined {
  const hasFailed = is_error || error || type === "error" || subtype?.startsWith("error");
  return hasFailed ? error || errors?.join("\n") || message || result || subtype || "no cause given" : undefined;
}

function usageOf({ usage }: Event): Usage | undefined {
  if (!usage) return undefined;
  const { input_tokens = 0, cache_read_input_tokens = 0, cache_creation_input_tokens = 0, output_tokens } = usage;
  return {
    inputTokens: input_tokens + cache_read_input_tokens + cache_creation_input_tokens,
    outputTokens: output_tokens,
  };
}

const CONVERSATION = "(session|conversation|thread|rollout)";
const IS_GONE = new RegExp(
  `\\b(no ${CONVERSATION} found|(unknown|invalid|expired|no such) ${CONVERSATION}|` +
    `${CONVERSATION}(_| id)?:? ?(\\S+ )?(is |was |has )?(not.found|not loaded|expired|does not exist|no longer exists))`,
  "i",
);
// A login is a "session" too, and Codex logs a failure to record a thread that it still has.
const IS_ABOUT_SOMETHING_ELSE = /token|auth|log.?in|sign.?in|credential|failed to record/i;

/** Whether a failure says that the resumed conversation no longer exists. In doubt it does not. */
export function saysConversationIsGone(cause: string): boolean {
  return cause.split("\n").some((line) => IS_GONE.test(line) && !IS_ABOUT_SOMETHING_ELSE.test(line));
}
