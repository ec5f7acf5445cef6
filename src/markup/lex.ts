import type * as Marked from "marked";
import { loadMarked } from "../base/late-packages.cjs";
import { chatDialect } from "./dialect.ts";
import { meteredLex } from "./metered-lex.ts";

let marked: typeof Marked | undefined;
let newOptions: (() => Marked.MarkedOptions) | undefined;

/** The tokens of `source`, or nothing if parsing it would hold up other chats. */
export function lex(source: string): Marked.Token[] | undefined {
  // Loaded at first use: it costs start-up time, and command replies never need it.
  marked ??= loadMarked();
  newOptions ??= chatDialect(marked);
  return meteredLex(marked.Lexer, newOptions(), source);
}

export function lexAsStandard(source: string): Marked.Token[] | undefined {
  marked ??= loadMarked();
  return meteredLex(marked.Lexer, { gfm: true }, source);
}
