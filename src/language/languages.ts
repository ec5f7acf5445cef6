import { LRUCache } from "lru-cache";
import type { Address, Envelope } from "../channel/envelope.ts";
import { accountOf, foldAccount } from "../config/account.ts";
import type { Config } from "../config/schema.ts";
import type { Directory } from "../identity/directory.ts";
import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import { BUILT_IN_LANGUAGES } from "./catalogue.ts";
import { Language } from "./language.ts";
import { readTag, tagsFor } from "./tags.ts";

type Message = Pick<Envelope, "origin" | "locale">;

/** Finds each reader's language: their own choice, then the platform's locale, then the config's. */
export class Languages {
  /** By folded account: what `/language` set. No `tag` means "as my app is". The latest of a person's counts. */
  readonly choices: Table<{ tag?: string; at: number }>;
  /** By folded account: the platform's last locale, for words that answer no message or one without a locale. */
  readonly locales: Table<string>;
  readonly available: readonly string[];
  readonly #byLocale = new LRUCache<string, Language>({ max: 200 });

  constructor(
    private readonly config: Config,
    private readonly directory: Directory,
    store: Store,
  ) {
    this.choices = new Table(store, "languageChoices");
    this.locales = new Table(store, "locales");
    this.available = [...new Set([...BUILT_IN_LANGUAGES, ...Object.keys(config.messages)])];
  }

  /** The config's language. */
  get default(): Language {
    return this.find(this.config.language)!;
  }

  ofSender({ origin, locale }: Message): Language {
    return this.ofAccount(accountOf(origin), locale);
  }

  /** For a room, the language of the member who is being answered, if there is one. */
  at(address: Address | undefined): Language {
    return address?.peerId ? this.ofAccount(accountOf({ ...address, peerId: address.peerId })) : this.default;
  }

  ofAccount(account: string, locale?: string): Language {
    const chosen = this.find(this.choiceOf(account));
    const platforms = this.ofPlatform(account, locale);
    // Someone who chose `pt` on a Brazilian phone still gets Brazilian dates.
    return chosen && !platforms.locale.startsWith(`${chosen.locale}-`) ? chosen : platforms;
  }

  /** What the account would be spoken to in, had its person chosen nothing. */
  ofPlatform(account: string, locale = this.locales.get(foldAccount(account))): Language {
    return this.find(locale) ?? this.default;
  }

  choiceOf(account: string): string | undefined {
    const choices = this.#accountsOf(account).flatMap((each) => this.choices.get(each) ?? []);
    return choices.sort((a, b) => b.at - a.at)[0]?.tag;
  }

  choose(account: string, tag: string | undefined, at: number): RecordChange[] {
    return this.#accountsOf(account).map((each) => this.choices.set(each, { tag, at }));
  }

  /** Undefined if there are no messages in that language. */
  find(written: string | undefined): Language | undefined {
    const locale = readTag(written);
    if (!locale) return undefined;
    const known = this.#byLocale.get(locale);
    if (known) return known;
    const own = this.#availableFor(locale);
    if (own.length === 0) return undefined;
    const { language: usual, messages, commands } = this.config;
    const prefix = commands.prefixes.includes("/") ? "/" : commands.prefixes[0]!;
    const language = new Language(locale, [...own, ...this.#availableFor(usual), "en"], messages, prefix);
    this.#byLocale.set(locale, language);
    return language;
  }

  /** Nothing is stored for a reader of the config's language, nor while a locale stays the same. */
  noteLocale({ origin, locale }: Message): RecordChange | undefined {
    if (!locale) return undefined;
    const account = foldAccount(accountOf(origin));
    const language = this.find(locale);
    const worthKeeping = language && language.tag !== this.default.tag ? language.locale : undefined;
    return worthKeeping === this.locales.get(account) ? undefined : this.locales.set(account, worthKeeping ?? null);
  }

  #availableFor(locale: string): string[] {
    return tagsFor(locale).filter((tag) => this.available.includes(tag));
  }

  #accountsOf(account: string): string[] {
    return [...new Set([account, ...(this.directory.people.of(account)?.accounts ?? [])].map(foldAccount))];
  }
}
