import type { IntlMessageFormat } from "intl-messageformat";
import { BUILT_IN_LANGUAGES, type Catalogue, type Messages, type Values } from "./catalogue.ts";
import type { Phrase, Said } from "./phrase.ts";

const SLASH_OF_COMMAND = /(?<![\w/}])\/(?=[a-z{])/g;

/** How one reader is spoken to. */
export class Language {
  readonly #compiled = new Map<string, Promise<IntlMessageFormat | string>>();
  readonly #timeFormats = new Map<string | undefined, Intl.DateTimeFormat>();

  constructor(
    /** For numbers and dates. It keeps the reader's region, as in `pt-BR`. */
    readonly locale: string,
    /** The languages in which a message is looked for, in order. English is among them. */
    readonly tags: readonly string[],
    private readonly hostMessages: Readonly<Record<string, Messages>>,
    /** It takes the place of the slash wherever a message names a command. */
    readonly commandPrefix: string,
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
    if (typeof message === "string") return message;
    const plain: Record<string, string | number> = { commandPrefix: this.commandPrefix };
    for (const [name, value] of Object.entries(values))
      plain[name] = typeof value === "object" ? await value.in(this) : value;
    return message.format(plain) as string;
  }

  timeFormat(timeZone: string | undefined): Intl.DateTimeFormat {
    const format =
      this.#timeFormats.get(timeZone) ??
      new Intl.DateTimeFormat(this.locale, { dateStyle: "medium", timeStyle: "short", timeZone });
    this.#timeFormats.set(timeZone, format);
    return format;
  }

  async #compile(catalogue: Catalogue, key: string, id: string): Promise<IntlMessageFormat | string> {
    for (const tag of this.tags) {
      const builtIn = BUILT_IN_LANGUAGES.find((language) => language === tag);
      const written = this.hostMessages[tag]?.[id] ?? (builtIn && (await catalogue.load(builtIn))[key]);
      if (written === undefined) continue;
      const message = this.commandPrefix === "/" ? written : written.replace(SLASH_OF_COMMAND, "{commandPrefix}");
      // A menu is mostly plain text, and is made at every start, so that need not load the library.
      if (!/[{}]|''/.test(message)) return message;
      // A message that is borrowed from another language needs that language's plural rules.
      return compile(message, this.locale.startsWith(tag.split("-")[0]!) ? this.locale : tag);
    }
    throw new Error(`There is no message ${id}.`);
  }
}

let library: Promise<typeof import("intl-messageformat")> | undefined;

export async function compile(message: string, locale: string): Promise<IntlMessageFormat> {
  const { IntlMessageFormat } = await (library ??= import("intl-messageformat"));
  // A usage line such as `/name <title>` holds no markup.
  return new IntlMessageFormat(message, locale, undefined, { ignoreTag: true });
}

/** For an adapter that is tried without a gateway. */
export function sayInEnglish(phrase: Phrase): Promise<Said> {
  return new Language("en", ["en"], {}, "/").say(phrase);
}
