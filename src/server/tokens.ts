import { createHash, randomBytes } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Clock, DAY } from "../base/clock.ts";
import { apiFolder } from "./address.ts";

/** `cli` may do anything, `page` may not make links or play the terminal, and `scraper` may only read metrics. */
export type Role = "cli" | "page" | "scraper";

const MAX_LINKS = 100;

/** Who may use the API. Tokens are looked up by digest, so that the time taken says nothing about them. */
export class Tokens {
  readonly secret = newToken();
  readonly #roles = new Map<string, Role>();
  /** When each unused link expires. */
  readonly #links = new Map<string, number>();

  constructor(
    private readonly clock: Clock,
    scraperToken: string,
  ) {
    if (scraperToken) this.#roles.set(digest(scraperToken), "scraper");
    this.#roles.set(digest(this.secret), "cli");
  }

  roleOf(token: string): Role | undefined {
    return this.#roles.get(digest(token));
  }

  newLinkCode(): string {
    const code = newToken();
    this.#links.set(digest(code), this.clock.now() + DAY);
    if (this.#links.size > MAX_LINKS) this.#links.delete(this.#links.keys().next().value!);
    return code;
  }

  /** Spends a link's code on a token that lasts until the gateway stops. */
  enter(code: string): string | undefined {
    const expiresAt = this.#links.get(digest(code)) ?? 0;
    this.#links.delete(digest(code));
    if (expiresAt <= this.clock.now()) return undefined;
    const token = newToken();
    this.#roles.set(digest(token), "page");
    return token;
  }
}

/** Made once and kept, so that a scraper goes on working after a restart. */
export function scraperToken(stateDir: string): string {
  const file = join(apiFolder(stateDir), "metrics.token");
  // A full disk may have left it empty.
  if (!statSync(file, { throwIfNoEntry: false })?.size) writeFileSync(file, newToken(), { mode: 0o600 });
  return readFileSync(file, "utf8").trim();
}

function newToken(): string {
  return randomBytes(24).toString("base64url");
}

function digest(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
