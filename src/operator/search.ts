import { personKey } from "../identity/keys.ts";
import type { Needs } from "../services.ts";
import type { Row } from "../sessions/row.ts";

const NOT_ASCII = /[\u0080-\uffff]/;

/** So that `jose` finds José, and a full-width letter its usual form. */
function fold(text: string): string {
  return (NOT_ASCII.test(text) ? text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "") : text).toLowerCase();
}

/** A session matches if each word is part of its key, title, names, route or one of its person's accounts. */
export function searchFor(
  { config, directory }: Needs<"config" | "directory">,
  search: string,
): (key: string, row: Row) => boolean {
  const words = fold(search)
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => word.replace(/^[@#](?=.)/, ""));
  if (words.length === 0) return () => true;
  const accounts = new Map(directory.people.all().map((person) => [personKey(config, person), person.accounts]));
  return (key, { label, origin, lastTo }) => {
    const names = `${label ?? ""} ${origin?.label ?? ""} ${origin?.topic ?? ""} ${origin?.username ?? ""}`;
    const text = fold(`${key} ${names} ${origin?.from ?? ""} ${lastTo ?? ""} ${accounts.get(key)?.join(" ") ?? ""}`);
    return words.every((word) => text.includes(word));
  };
}
