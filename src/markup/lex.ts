import { createRequire } from "node:module";
import type * as Marked from "marked";
import { chatDialect } from "./dialect.ts";
import { meteredLex } from "./metered-lex.ts";

let marked: typeof Marked | undefined;
let newOptions: (() => Marked.MarkedOptions) | undefined;

/** The tokens of `source`, or nothing if parsing it would hold up other chats. */
export function lex(source: string): Marked.Token[] | undefined {
  // Loaded at first use: it costs start-up time, and command replies never need it.
  marked ??= createRequire(import.meta.url)("marked") as typeof Marked;
  newOptions ??= chatDialect(marked);
  return meteredLex(marked.Lexer, newOptions(), source);
}
