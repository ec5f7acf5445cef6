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

// Shorter values are placeholders such as "none" or "ollama", which ordinary text may contain.
const SHORTEST_SECRET = 8;

/** Knows the tokens and keys in use, and blanks them in whatever leaves the process. */
export class Secrets {
  readonly #known = new Set<string>();

  add(secret: string | undefined): void {
    if (secret && secret.length >= SHORTEST_SECRET) this.#known.add(secret);
  }

  redact(text: string): string {
    for (const secret of this.#known) text = text.replaceAll(secret, "[secret]");
    return text;
  }

  /** For text that is still being written: it also holds back an end that could be the start of a secret. */
  redactUnfinished(text: string): string {
    text = this.redact(text);
    let end = text.length;
    for (const secret of this.#known) {
      for (let length = 1; length < secret.length; length++) {
        if (text.endsWith(secret.slice(0, length))) end = Math.min(end, text.length - length);
      }
    }
    return text.slice(0, end);
  }

  guard(logger: Logger): Logger {
    return {
      info: (message) => logger.info(this.redact(message)),
      warn: (message) => logger.warn(this.redact(message)),
      error: (message) => logger.error(this.redact(message)),
    };
  }
}
