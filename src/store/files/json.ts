export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined unless the text is a JSON object. Trimming also drops a byte-order mark. */
export function parseObject(
  text: string,
  parse: (text: string) => unknown = JSON.parse,
): Record<string, unknown> | undefined {
  try {
    const value: unknown = parse(text.trimStart());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
