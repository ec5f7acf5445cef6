// Something to say, before it is known in which language.
import type { Language } from "./language.ts";

/** Made by a catalogue, or by the functions here. `Language.say` turns it into text. */
export interface Phrase {
  readonly in: (language: Language) => string | Promise<string>;
}

declare const said: unique symbol;

/** Text that `Language.say` made. A chat is sent no other words of Hawser's, so a plain string does not compile. */
export type Said = string & { readonly [said]: true };

/** What is not a phrase is left out, so that a part can depend on a condition. */
type Optional = Phrase | undefined | false | "" | 0;

/** Text that is the same in every language, such as a name, an id or what someone wrote. */
export function verbatim(text: string): Phrase {
  return { in: () => text };
}

export function joined(separator: string, parts: readonly Optional[]): Phrase {
  return { in: async (language) => (await sayAll(language, parts)).join(separator) };
}

export function lines(...parts: Optional[]): Phrase {
  return joined("\n", parts);
}

/** Chinese and Japanese put no space after their own full stops. */
export function sentences(...parts: Optional[]): Phrase {
  return {
    in: async (language) =>
      (await sayAll(language, parts)).reduce((text, next) => text + (/(^|[。！？])$/.test(text) ? "" : " ") + next, ""),
  };
}

/** `a, b and c`, or with `disjunction`, `a, b or c`. */
export function list(items: readonly (Phrase | string)[], type: Intl.ListFormatType = "conjunction"): Phrase {
  const parts = items.map((item) => (typeof item === "string" ? verbatim(item) : item));
  return {
    in: async (language) => new Intl.ListFormat(language.locale, { type }).format(await sayAll(language, parts)),
  };
}

function sayAll(language: Language, parts: readonly Optional[]): Promise<string[]> {
  return Promise.all(parts.flatMap((part) => (part ? [language.say(part)] : [])));
}
