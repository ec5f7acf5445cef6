import { foldText } from "../base/text.ts";
import { personKey } from "../identity/keys.ts";
import type { Needs } from "../services.ts";
import type { Row } from "../sessions/row.ts";

export interface Search {
  matches(key: string, row: Row): boolean;
  /** Each row that matches mentions one of these. */
  mentioning: string[];
}

/**
 * A session matches if each word is part of its key, title, names, route or one of its person's accounts.
 * Undefined if there are no words.
 */
export function searchFor({ config, directory }: Needs<"config" | "directory">, search: string): Search | undefined {
  const words = foldText(search)
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => word.replace(/^[@#](?=.)/, ""));
  const [longest] = words.toSorted((a, b) => b.length - a.length);
  if (!longest) return undefined;
  const accounts = new Map(
    directory.people.all().map((person) => [personKey(config, person), foldText(person.accounts.join(" "))]),
  );
  return {
    mentioning: [longest, ...[...accounts].flatMap(([key, text]) => (text.includes(longest) ? key : []))],
    matches(key, { label, origin, lastTo }) {
      const names = `${label ?? ""} ${origin?.label ?? ""} ${origin?.topic ?? ""} ${origin?.username ?? ""}`;
      const text = foldText(`${key} ${names} ${origin?.from ?? ""} ${lastTo ?? ""} ${accounts.get(key) ?? ""}`);
      return words.every((word) => text.includes(word));
    },
  };
}
