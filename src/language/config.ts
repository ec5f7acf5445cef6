import { z } from "zod";
import { readWith } from "../config/fields.ts";
import { BUILT_IN_LANGUAGES } from "./catalogue.ts";
import { readTag, tagsFor } from "./tags.ts";

const tag = z
  .string()
  .transform(readWith((text) => readTag(text) ?? { fault: 'expected a language tag, such as "pt" or "zh-Hant"' }));

export const languageFields = {
  language: tag
    .default("en")
    .describe("The [language](languages.md) for people whose app and `/language` name none that Hawser has."),
  messages: z
    .record(tag, z.record(z.string(), z.string().min(1)))
    .default({})
    .describe("Your own wording, or a new language: by language tag, then by message key."),
};

export function languageFaults({ language, messages }: { language: string; messages: object }): string[] {
  const available = [...BUILT_IN_LANGUAGES, ...Object.keys(messages)];
  return tagsFor(language).some((each) => available.includes(each))
    ? []
    : [`language: there are no messages in "${language}". Add them under messages, or use ${available.join(", ")}`];
}
