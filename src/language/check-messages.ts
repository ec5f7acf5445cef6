import type { IntlMessageFormat } from "intl-messageformat";
import { messageOf } from "../base/errors.ts";
import { didYouMean } from "../base/text.ts";
import { refuseIfAny } from "../config/parse.ts";
import { ALL_CATALOGUES } from "./all-catalogues.ts";
import type { BuiltInLanguage, Messages } from "./catalogue.ts";
import { compile } from "./language.ts";

/** Refuses at the start a host's message that would fail in a chat, or that would never be used. */
export async function checkMessages(byLanguage: Readonly<Record<string, Messages>>): Promise<void> {
  const english = await allMessages("en");
  const faults: string[] = [];
  for (const [tag, messages] of Object.entries(byLanguage)) {
    for (const [key, message] of Object.entries(messages)) {
      const fault = english.has(key)
        ? await faultIn(message, english.get(key)!)
        : `unknown key.${didYouMean(key, [...english.keys()])}`;
      if (fault) faults.push(`messages.${tag}["${key}"]: ${fault}`);
    }
  }
  refuseIfAny(faults, "The config");
}

/** By the keys that the config uses. */
export async function allMessages(language: BuiltInLanguage): Promise<Map<string, string>> {
  const all = new Map<string, string>();
  for (const { prefix, load } of ALL_CATALOGUES)
    for (const [key, message] of Object.entries(await load(language))) all.set(`${prefix}.${key}`, message);
  return all;
}

async function faultIn(message: string, english: string): Promise<string | undefined> {
  const known = await valuesIn(english);
  try {
    const unknown = (await valuesIn(message)).find((name) => !known.includes(name));
    return unknown && `there is no value {${unknown}} here. The English message is: ${english}`;
  } catch (error) {
    return `this is not an ICU message (${messageOf(error)}). The English message is: ${english}`;
  }
}

/** The names of the values that a message uses, sorted. */
export async function valuesIn(message: string): Promise<string[]> {
  return [...new Set(namesIn((await compile(message, "en")).getAst()))].sort();
}

function namesIn(elements: ReturnType<IntlMessageFormat["getAst"]>): string[] {
  return elements.flatMap((element) => {
    const isText = (element.type as number) === 0;
    if (isText || !("value" in element)) return [];
    const branches = "options" in element ? Object.values(element.options) : [];
    return [element.value, ...branches.flatMap(({ value }) => namesIn(value))];
  });
}
