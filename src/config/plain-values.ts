import type { z } from "zod";

/**
 * Rewrites values whose meaning is plain into the form that `schema` takes: `"8080"` and `"true"`, which is all that
 * the environment can give, `"Daily"`, and one item in place of a list. Anything else is left for the schema to judge.
 */
export function asSchemaExpects(schema: z.core.$ZodType, value: unknown): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return asSchemaExpects(def.innerType, value);
  const word = typeof value === "string" ? value.trim().toLowerCase() : undefined;
  switch (def.type) {
    case "number":
      return word && /^-?\d+(\.\d+)?$/.test(word) ? Number(word) : value;
    case "boolean":
      return word === "true" || word === "false" ? word === "true" : value;
    case "enum":
      return Object.values(def.entries).find((option) => option === word) ?? value;
    case "literal":
      return def.values.find((option) => String(option) === word) ?? value;
    case "array": {
      // A text with spaces, such as "--print --json", may be meant as several items.
      const isOneItem = typeof value === "number" || (word !== undefined && !/\s/.test(word));
      const items: unknown = isOneItem ? [value] : value;
      return Array.isArray(items) ? items.map((item) => asSchemaExpects(def.element, item)) : value;
    }
    case "object":
      return mapValues(value, (item, key) => {
        const field = Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall;
        return field ? asSchemaExpects(field, item) : item;
      });
    case "record":
      return mapValues(value, (item) => asSchemaExpects(def.valueType, item));
    case "union":
      // A choice such as "owner" must not become a list of one.
      for (const { _zod } of def.options) if (_zod.def.type === "enum" && _zod.values?.has(word)) return word;
      // An id in quotes must not become a number, which would lose digits.
      return def.options
        .filter((option) => option._zod.def.type !== "number")
        .reduce((current, option) => asSchemaExpects(option, current), value);
    default:
      return value;
  }
}

function mapValues(value: unknown, change: (item: unknown, key: string) => unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item, key)]));
}
