import { z } from "zod";
import { person, readWith } from "../config/fields.ts";
import { commandName, NAME_RULE } from "./parse.ts";

const name = z
  .string()
  .transform(readWith((text) => commandName(text) ?? { fault: `expected a command's name: ${NAME_RULE}` }));

const prefix = z
  .string()
  .transform((text) => text.normalize("NFKC").trim())
  .refine((text) => /^\S{0,7}[^\s\w]$/u.test(text), 'expected up to 8 characters that end in a sign, such as "!"');

export const commandsSchema = z.strictObject({
  enabled: z
    .array(name)
    .optional()
    .describe("The only commands, your own included. The rest leave the menus and are ordinary text. Default: all."),
  prefixes: z
    .array(prefix)
    .min(1)
    .default(["/", "!"])
    .describe("What a command begins with. Default `/` and `!`. Without `/` there is no native menu."),
  allow: z
    .record(
      name,
      z.union(
        [z.enum(["owner", "admitted", "anyone"]), z.array(person)],
        'expected "owner", "admitted", "anyone" or a list of ids',
      ),
    )
    .default({})
    .describe("Who may use a command, by its name: `owner`, `admitted`, `anyone`, or a list of `channel:id`."),
});
