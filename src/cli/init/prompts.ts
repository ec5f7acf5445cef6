import { isCancel, password, text } from "@clack/prompts";
import { z } from "zod";
import { HawserError } from "../../base/errors.ts";

/** Turns Ctrl-C and Escape into an error, so that each question reads as one line. */
export async function answerTo<Answer>(prompt: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await prompt;
  if (isCancel(answer)) throw new HawserError("closed", "Cancelled. Nothing was written.");
  return answer as Exclude<Answer, symbol>;
}

export async function askText(message: string, schema: z.ZodType, initialValue?: string): Promise<string> {
  const validate = (typed = ""): string | undefined => schema.safeParse(typed.trim()).error?.issues[0]?.message;
  return (await answerTo(text({ message, initialValue, validate }))).trim();
}

export function askModelId(usual?: string): Promise<string> {
  return askText("The model's id", z.string().regex(/^\S+$/, "Expected one word."), usual);
}

export async function askSecret(message: string, { optional = false } = {}): Promise<string | undefined> {
  const validate = (typed = ""): string | undefined => (optional || typed.trim() ? undefined : "Paste it here.");
  return (await answerTo(password({ message, validate })))?.trim() || undefined;
}
