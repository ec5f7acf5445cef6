import { HawserError } from "../../base/errors.ts";

// Strict, since a stray `/`, `?` or `#` in a password would make part of it read as the host or the path.
const ADDRESS = /^(postgres(?:ql)?:\/\/)(?:([^:@/?#]*)(?::[^/?#]*)?@)?([^@/?#]*(?:\/[^@?#]*)?)(?:\?[^@#]*)?$/;

/** The address without its password, and without its parameters, which may hold one. */
export function publicAddress(url: string): string {
  const match = ADDRESS.exec(url);
  if (!match) {
    throw new HawserError(
      "bad-config",
      "The PostgreSQL address must look like postgres://user:password@host:5432/database. " +
        "Percent-encode any @, /, ? or # inside one of its parts.",
    );
  }
  const [, scheme, user, place] = match;
  return `${scheme}${user ? `${user}@` : ""}${place}`;
}
