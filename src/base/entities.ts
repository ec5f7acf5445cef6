import type * as Entities from "entities/decode";
import { loadEntities } from "./late-packages.cjs";

/** The shape of an HTML entity, such as `&copy;` or `&#169;`. */
export const ENTITY = /&#?[a-zA-Z\d]{1,32};/g;

let entities: typeof Entities | undefined;

/** Replaces each HTML entity with its character. An unknown name stays as it is. */
export function decodeEntities(text: string): string {
  return text.replace(ENTITY, (entity) => {
    // The table of names is loaded at first use, since few replies hold an entity.
    entities ??= loadEntities();
    return entities.decodeHTMLStrict(entity);
  });
}
