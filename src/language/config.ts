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
    .describe(
      "The [language](languages.md) to use when a person has chosen none, and Hawser does not have the language of their app. Default `en`.",
    ),
  messages: z
    .record(tag, z.record(z.string(), z.string().min(1)))
    .default({})
    .describe('Your own words for the built-in replies, or a new language: `{ pt: { "commands.greeting": "Olá!" } }`.'),
};

export function languageFaults({ language, messages }: { language: string; messages: object }): string[] {
  const available = [...BUILT_IN_LANGUAGES, ...Object.keys(messages)];
  return tagsFor(language).some((each) => available.includes(each))
    ? []
    : [`language: there are no messages in "${language}". Add them under messages, or use ${available.join(", ")}`];
}
