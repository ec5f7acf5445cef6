// JSON5 keeps the last of two equal keys. A section that is pasted in twice would silently undo the first one's rules.
import JSON5 from "json5";

const TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"|'[^'\\]*(?:\\[^][^'\\]*)*'|\/\/.*|\/\*[^]*?\*\/|[{}:]|[^\s{}[\]:,"'/]+/g;

/** Each key that one object has twice, as `path: what is wrong`. The text must be valid JSON5. */
export function repeatedKeys(text: string): string[] {
  const faults: string[] = [];
  const openObjects: { keys: Set<string>; lastKey?: string }[] = [];
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !token.startsWith("/"));
  for (const [index, token] of tokens.entries()) {
    if (token === "{") openObjects.push({ keys: new Set() });
    else if (token === "}") openObjects.pop();
    else if (tokens[index + 1] === ":") {
      const object = openObjects.at(-1)!;
      const key = (object.lastKey = /^["']/.test(token) ? JSON5.parse<string>(token) : token);
      if (object.keys.has(key))
        faults.push(`${openObjects.map(({ lastKey }) => lastKey).join(".")}: this key is written twice. Merge the two`);
      object.keys.add(key);
    }
  }
  return faults;
}
