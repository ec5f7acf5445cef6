import type { IntlMessageFormat } from "intl-messageformat";
import { BUILT_IN_LANGUAGES, type Catalogue, type Messages, type Values } from "./catalogue.ts";
import type { Phrase, Said } from "./phrase.ts";

/** How one reader is spoken to. */
export class Language {
  readonly #compiled = new Map<string, Promise<IntlMessageFormat>>();

  constructor(
    /** For numbers and dates. It keeps the reader's region, as in `pt-BR`. */
    readonly locale: string,
    /** The languages in which a message is looked for, in order. English is among them. */
    readonly tags: readonly string[],
    private readonly hostMessages: Readonly<Record<string, Messages>>,
  ) {}

  get tag(): string {
    return this.tags[0]!;
  }

  async say(phrase: Phrase): Promise<Said> {
    return (await phrase.in(this)) as Said;
  }

  async format(catalogue: Catalogue, key: string, values: Values): Promise<string> {
    const id = `${catalogue.prefix}.${key}`;
    if (!this.#compiled.has(id)) this.#compiled.set(id, this.#compile(catalogue, key, id));
    const message = await this.#compiled.get(id)!;
    const plain: Record<string, string | number> = {};
    for (const [name, value] of Object.entries(values))
      plain[name] = typeof value === "object" ? await value.in(this) : value;
    return message.format(plain) as string;
  }

  async #compile(catalogue: Catalogue, key: string, id: string): Promise<IntlMessageFormat> {
    for (const tag of this.tags) {
      const builtIn = BUILT_IN_LANGUAGES.find((language) => language === tag);
      const message = this.hostMessages[tag]?.[id] ?? (builtIn && (await catalogue.load(builtIn))[key]);
      // A message that is borrowed from another language needs that language's plural rules.
      if (message !== undefined)
        return compile(message, this.locale.startsWith(tag.split("-")[0]!) ? this.locale : tag);
    }
    throw new Error(`There is no message ${id}.`);
  }
}

export async function compile(message: string, locale: string): Promise<IntlMessageFormat> {
  const { IntlMessageFormat } = await import("intl-messageformat");
  // A usage line such as `/name <title>` holds no markup.
  return new IntlMessageFormat(message, locale, undefined, { ignoreTag: true });
}
