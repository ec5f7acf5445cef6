import type * as Marked from "marked";

// marked recurses once for each level of nesting, and may scan a whole paragraph for each delimiter in it.
// Counting its work, rather than timing it, gives the same answer when a reply is replayed.
const DEEPEST = 24;
const BUDGET = 10_000_000;
const COST_OF_A_CALL = 200;
const DELIMITERS = /[*_~[<`]/g;

class TooTangled extends Error {}

/** The tokens of `source`, or nothing if parsing it would take too long. The page uses it too. */
export function meteredLex(
  Lexer: typeof Marked.Lexer,
  options: Marked.MarkedOptions,
  source: string,
): Marked.Token[] | undefined {
  const lexer = new Lexer(options);
  let depth = 0;
  let work = 0;

  function metered<Rest extends unknown[], Result>(
    step: (text: string, ...rest: Rest) => Result,
    costOf: (text: string) => number,
  ): (text: string, ...rest: Rest) => Result {
    return (text, ...rest) => {
      work += costOf(text);
      if (++depth > DEEPEST || work > BUDGET) throw new TooTangled();
      const result = step(text, ...rest);
      depth--;
      return result;
    };
  }

  lexer.blockTokens = metered(lexer.blockTokens.bind(lexer), (text) => COST_OF_A_CALL + text.length * 10);
  lexer.inline = metered(lexer.inline.bind(lexer), () => COST_OF_A_CALL);
  lexer.inlineTokens = metered(
    lexer.inlineTokens.bind(lexer),
    (text) => text.length * (text.match(DELIMITERS)?.length ?? 0),
  );
  try {
    return lexer.lex(source);
  } catch (error) {
    if (error instanceof TooTangled) return undefined;
    throw error;
  }
}
