import type { GetICUArgs } from "@schummar/icu-type-parser";
import type { Phrase } from "./phrase.ts";

export const BUILT_IN_LANGUAGES = ["en", "pt", "zh-Hant", "zh-Hans"] as const;
export type BuiltInLanguage = (typeof BUILT_IN_LANGUAGES)[number];

/** Messages in the ICU format, by key. */
export type Messages = Readonly<Record<string, string>>;

/** A catalogue in another language has the same keys as the English one. */
export type Translation<English> = Record<keyof English, string>;

export type Values = Readonly<Record<string, string | number | Phrase>>;

type ValuesOf<Message extends string> = GetICUArgs<
  Message,
  { ICUArgument: string | Phrase; ICUNumberArgument: number }
>;

type Loader<Loaded> = () => Promise<{ default: Loaded }>;

/** One feature's messages, as the `Language` that says them needs them. */
export interface Catalogue {
  /** What comes before each key in the config's `messages`. */
  readonly prefix: string;
  readonly load: (language: BuiltInLanguage) => Promise<Messages>;
}

/** Makes a phrase from a key and the values that its English message names. */
export interface Words<English extends Messages> extends Catalogue {
  <Key extends keyof English & string>(
    key: Key,
    ...values: English[Key] extends `${string}{${string}` ? [ValuesOf<English[Key]>] : []
  ): Phrase;
}

/** Each loader is an `import()` of a written-out path, so that bundlers follow it. None runs until its language is spoken. */
export function catalogue<English extends Messages>(
  prefix: string,
  loaders: { en: Loader<English> } & Record<Exclude<BuiltInLanguage, "en">, Loader<Translation<NoInfer<English>>>>,
): Words<English> {
  const loaded: Partial<Record<BuiltInLanguage, Promise<Messages>>> = {};
  const own: Catalogue = {
    prefix,
    load: (language) => (loaded[language] ??= loaders[language]().then((module) => module.default)),
  };
  const phrase = (key: string, values: Values = {}): Phrase => ({
    in: (language) => language.format(own, key, values),
  });
  return Object.assign(phrase, own) as Words<English>;
}
