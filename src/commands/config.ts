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
    .describe(
      "The commands to turn on, including your own. The others are not in the menus, and count as ordinary text. Default: all.",
    ),
  prefixes: z
    .array(prefix)
    .min(1)
    .default(["/", "!"])
    .describe("What a command begins with. Default `/` and `!`. Without `/`, the chat app shows no command menu."),
  allow: z
    .record(
      name,
      z.union(
        [z.enum(["owner", "admitted", "anyone"]), z.array(person)],
        'expected "owner", "admitted", "anyone" or a list of ids',
      ),
    )
    .default({})
    .describe(
      'Who may use each command: `{ model: "owner" }`. A value is `"owner"`, `"admitted"`, `"anyone"` or a list such as `["telegram:123"]`.',
    ),
});
