// From one zod object to parsing, a usage line, choices and refusals.
import { z } from "zod";
import { HawserError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { joined, lines, list, type Phrase, sentences, verbatim } from "../language/phrase.ts";
import { type Answer, typed } from "./answer.ts";
import type { AnyCommand } from "./command.ts";
import { words } from "./messages/index.ts";
import { firstWord, narrow } from "./parse.ts";

type Declared = Pick<AnyCommand, "name" | "args" | "argNames" | "labelOf" | "usage">;
type JsonSchema = z.core.JSONSchema.JSONSchema;
type Texts = Record<string, string | undefined>;

interface Field {
  name: string;
  isNumber: boolean;
  isRequired: boolean;
  /** By what is typed for it. Empty if any value may be given. */
  choices: ReadonlyMap<string, unknown>;
}

const SWITCH = new Map([
  ["on", true],
  ["off", false],
]);
const SWITCH_SYNONYMS: Record<string, boolean> = { true: true, yes: true, false: false, no: false };
const MAX_CHOICES_IN_USAGE = 5;
const QUOTED = /^(?:"([^"]*)"|“([^”]*)”|「([^」]*)」)\s*/;
// Zod falls back on this where the schema has no message of its own.
const NO_MESSAGE = "\0";

const fieldsBySchema = new WeakMap<object, Field[]>();

/** Throws if an argument is of a kind that nobody can type. */
export function fieldsOf({ name: command, args }: Declared): Field[] {
  if (!args) return [];
  const known = fieldsBySchema.get(args);
  if (known) return known;
  const refuse = (fault: string): never => {
    throw new HawserError("bad-input", `The args of the command "${command}" ${fault}.`);
  };
  if (args._zod?.def?.type !== "object") refuse("must be a z.object(…) of zod 4");
  const { properties = {}, required = [] } = z.toJSONSchema(args as z.ZodObject, {
    io: "input",
    unrepresentable: "any",
  });
  const fields = Object.entries(properties).map(([name, schema]): Field => {
    const own = schema as JsonSchema;
    const kinds = ((own.anyOf ?? [own]) as JsonSchema[]).filter(({ type }) => type !== "null");
    if (kinds.some(({ type }) => type === "object" || type === "array"))
      refuse(`cannot hold a list or an object, as "${name}" does. Take a string and split it`);
    const isClosed = kinds.every((kind) => kind.enum || "const" in kind);
    const values = isClosed ? kinds.flatMap((kind): unknown[] => kind.enum ?? [kind.const]) : [];
    const isSwitch = kinds.every(({ type }) => type === "boolean");
    return {
      name,
      isNumber: kinds.every(({ type }) => type === "number" || type === "integer"),
      isRequired: required.includes(name),
      choices: isSwitch ? SWITCH : new Map(values.map((value) => [String(value), value])),
    };
  });
  fieldsBySchema.set(args, fields);
  return fields;
}

/** Such as `small|large [count]`. Undefined if it takes nothing. */
export function usageOf(command: Declared): Phrase | undefined {
  const fields = fieldsOf(command);
  if (fields.length === 0) return command.usage;
  const shown = fields.map((field) => {
    const isSpelledOut = field.choices.size > 0 && field.choices.size <= MAX_CHOICES_IN_USAGE;
    const what = isSpelledOut ? verbatim([...field.choices.keys()].join("|")) : nameOf(command, field);
    return field.isRequired && isSpelledOut ? what : bracketed(what, field.isRequired ? "<>" : "[]");
  });
  return joined(" ", shown);
}

export function usageLine(command: Declared): Phrase {
  return joined(" ", [typed(command.name), usageOf(command)]);
}

/** `texts` gives each argument its text, for a command that has its own way to tell them apart. */
export function readArguments(
  command: Declared,
  written: string,
  texts?: Texts,
): { args: unknown } | { refusal: Answer } {
  if (!command.args) return { args: written };
  const fields = fieldsOf(command);
  const { given, extra } = texts ? { given: texts, extra: "" } : splitInOrder(fields, written);
  const input = Object.fromEntries(
    fields.flatMap((field) => (given[field.name] ? [[field.name, valueOf(field, given[field.name]!)]] : [])),
  );
  const { data, error } = (command.args as z.ZodObject).safeParse(input, { error: () => NO_MESSAGE });
  const use = words("use", { usage: usageLine(command) });
  const issue = error?.issues[0];
  if (!issue)
    return extra ? { refusal: lines(words("argumentExtra", { value: excerpt(extra) }), use) } : { args: data };

  const field = fields.find(({ name }) => name === issue.path[0]);
  if (!field) return { refusal: lines(issue.message !== NO_MESSAGE && verbatim(issue.message), use) };
  const values = [...field.choices.keys()];
  const options = values.length > MAX_CHOICES_IN_USAGE && words("argumentOptions", { choices: list(values) });
  const text = lines(
    sentences(describe(issue, bracketed(nameOf(command, field), "<>"), field, given[field.name]), options),
    use,
  );
  const choices = values.map((value) => ({
    label: command.labelOf?.(value) ?? verbatim(value),
    command: command.name,
    args: fields
      .flatMap((each) => (each === field ? value : given[each.name] || []))
      .map(quoted)
      .join(" "),
  }));
  return { refusal: { text, choices } };
}

/** One word or quoted text for each argument. The last takes all that is left, if it is free text. */
function splitInOrder(fields: readonly Field[], written: string): { given: Texts; extra: string } {
  const given: Texts = {};
  let rest = written;
  for (const [index, field] of fields.entries()) {
    const isLast = index === fields.length - 1;
    const quote = QUOTED.exec(rest);
    const takesAll = isLast && !field.isNumber && quote?.[0] !== rest;
    const [text, after] = takesAll
      ? [rest, ""]
      : quote
        ? [quote[1] ?? quote[2] ?? quote[3]!, rest.slice(quote[0].length)]
        : firstWord(rest);
    // `/order 2` may skip an optional choice that comes before the count.
    const isSkipped =
      !field.isRequired &&
      !isLast &&
      !couldBe(field, text) &&
      fields.slice(index + 1).some((later) => couldBe(later, text));
    if (isSkipped || !text) continue;
    given[field.name] = text;
    rest = after;
  }
  return { given, extra: rest };
}

function couldBe(field: Field, text: string): boolean {
  const value = valueOf(field, text);
  if (field.choices.size > 0) return [...field.choices.values()].includes(value);
  // A number that cannot be read, such as `1,000`, must be refused and not pass as the text after a default.
  return !field.isNumber || /^[+-]?\d/.test(narrow(text));
}

/** Text that is not of the argument's kind stays text, for the schema to refuse. */
function valueOf({ choices, isNumber }: Field, text: string): unknown {
  if (choices.size === 0 && !isNumber) return text;
  if (choices.has(text)) return choices.get(text);
  const word = narrow(text).toLowerCase();
  if (choices === SWITCH && Object.hasOwn(SWITCH_SYNONYMS, word)) return SWITCH_SYNONYMS[word];
  for (const [written, value] of choices) if (narrow(written).toLowerCase() === word) return value;
  // A comma before one or two digits is a decimal comma. `1,000` could be either, so it is refused.
  return isNumber && /^[+-]?\d+(\.\d+|,\d\d?)?$/.test(word) ? Number(word.replace(",", ".")) : text;
}

function describe(issue: z.core.$ZodIssue, name: Phrase, field: Field, text: string | undefined): Phrase {
  if (issue.message !== NO_MESSAGE) return verbatim(issue.message);
  if (!text) return words("argumentMissing", { name });
  const value = excerpt(text);
  if (field.choices.size > 0) return words("argumentNotAChoice", { name, value });
  if (issue.code === "invalid_type" && field.isNumber)
    return words(issue.expected === "int" ? "argumentNotWhole" : "argumentNotANumber", { name, value });
  if (issue.code !== "too_small" && issue.code !== "too_big") return words("argumentWrong", { name, value });
  const isSmall = issue.code === "too_small";
  const limit = Number(isSmall ? issue.minimum : issue.maximum);
  if (issue.origin === "string") return words(isSmall ? "argumentTooShort" : "argumentTooLong", { name, limit });
  if (issue.origin === "date") return words("argumentWrong", { name, value });
  return words(isSmall ? "argumentTooSmall" : "argumentTooBig", {
    name,
    limit,
    bound: issue.inclusive ? "inclusive" : "exclusive",
  });
}

function nameOf({ argNames }: Declared, { name }: Field): Phrase {
  return argNames?.[name] ?? verbatim(name);
}

function bracketed(inner: Phrase, brackets: "<>" | "[]"): Phrase {
  return joined("", [verbatim(brackets[0]!), inner, verbatim(brackets[1]!)]);
}

function quoted(text: string): string {
  return !/\s/.test(text) ? text : text.includes('"') ? `「${text}」` : `"${text}"`;
}
