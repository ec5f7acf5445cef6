import { unescape } from "node:querystring";
import { KeyFinder } from "./key-finder.ts";

/** `console` and a pino logger both fit. */
export interface Logger {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

export const stderrLogger: Logger = {
  info: (message) => console.error(`hawser: ${message}`),
  warn: (message) => console.error(`hawser: warning: ${message}`),
  error: (message) => console.error(`hawser: error: ${message}`),
};

const BLANK = "[secret]";
// Shorter values are placeholders such as "none" or "ollama", which ordinary text may contain.
const SHORTEST_KEY = 8;
const WORD = /^(?:\p{Lu}?\p{Ll}{1,20}|\p{Lu}{1,20})$/u;
const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{5}/i;
/** The password of an address or of a `password=…` setting, and what comes before it. */
const PASSWORD = /(:\/\/[^\s:/@]{0,100}:|(?:password|pass|pwd|token|secret|key)=["']?)([^\s@&;,"'`]+)/gi;

/** Knows the tokens and keys in use, and blanks them in whatever leaves the process. */
export class Secrets {
  readonly #keys = new KeyFinder();
  /** Secrets that ordinary text may contain, such as the password `postgres`. */
  readonly #words = new Set<string>();

  add(secret: string | undefined): void {
    if (!secret) return;
    if (secret.length < SHORTEST_KEY || (WORD.test(secret) && !UNPRONOUNCEABLE.test(secret))) {
      this.#words.add(secret);
    } else {
      this.#keys.add(secret);
      // A secret's own percent signs are escaped again in an address.
      if (secret.includes("%")) this.#keys.add(secret.replaceAll("%", "%25"));
    }
  }

  /** Blanks keys, however they are escaped. A secret that is an ordinary word is blanked only where it is a password. */
  redact(text: string): string {
    text = this.#keys.replace(text, BLANK);
    if (this.#words.size === 0) return text;
    return text.replace(PASSWORD, (whole, before: string, value: string) => {
      // The value may end a sentence, a bracket or bold text.
      const password = [value, value.replace(/[.)*]{1,4}$/, "")].find((form) => this.#words.has(unescape(form)));
      return password ? before + BLANK + value.slice(password.length) : whole;
    });
  }

  /** For text that is still being written: it also holds back an end that could be the start of a secret. */
  redactUnfinished(text: string): string {
    text = this.#keys.withoutKeyStart(this.redact(text));
    if (this.#words.size === 0) return text;
    return text.replace(PASSWORD, (whole, before: string, value: string, at: number) =>
      at + whole.length === text.length && [...this.#words].some((word) => word.startsWith(value)) ? before : whole,
    );
  }

  /** A logger that blanks secrets, ordinary words included. */
  guard(logger: Logger): Logger {
    const clean = (message: string): string =>
      [...this.#words]
        .filter((word) => word.length >= SHORTEST_KEY)
        .reduce((text, word) => text.replaceAll(word, BLANK), this.redact(message));
    return {
      info: (message) => logger.info(clean(message)),
      warn: (message) => logger.warn(clean(message)),
      error: (message) => logger.error(clean(message)),
    };
  }
}
