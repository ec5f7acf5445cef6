// CommonMark takes the stars of `2*3*4` and `COUNT(*), SUM(*)` for emphasis, and drops them. Answers in a chat are full
// of such text, so these rules read a sign as markup only where a writer plainly meant it.
import type * as Marked from "marked";

/** Scripts that put no space between a word and what follows it. */
export const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\uFF01-\uFF65`;
const IS_UNSPACED = new RegExp(`[${UNSPACED}]`, "u");
const WORD_CHARACTER = /[\p{L}\p{N})\]}]/u;
const BEFORE_EMPHASIS = /[\s([{"'*_~>:¿¡\p{Pi}\p{Pf}\p{Ps}\p{Pd}\p{So}\p{M}\p{Cs}]/u;

/** How marked hides code, a link or a tag. Its bracket must not pass for the end of `list[0]`. */
const MASKED_SPAN = /\[(a{2,})\]/g;
export const LITERAL_SIGNS = new RegExp(
  [
    // A product, a power or a censored word: 2*3, (a)*(b), x**2, d***n.
    String.raw`(?<=[a-zA-Z\d)\]])(?:\*(?=[a-zA-Z\d(]|-\d)|\*\*(?=\d)|\*{3,9}(?=[a-z]))`,
    // A wildcard or a comment: *.ts, /*, */, src/**/, (*), '*'.
    String.raw`(?<![^\s(,"'])\*(?=\.\w|\/)|(?<=\/)\*(?![*\p{L}])|(?<=\/)\*\*(?=\/)|(?<=[(["'])\*(?=[)\]])`,
    String.raw`(?<=")\*(?=")|(?<=')\*(?=')`,
    // A single tilde far more often means "about", a range or a home folder.
    "(?<!~)~(?!~)",
    // A reserved name, a subscript or a shrug: __init__, __FILE__, x_{i}, a[0]_1, _/¯.
    String.raw`(?<!\w)__(?:[a-z][a-z\d_]{0,40}|[A-Z][A-Z\d_]{1,40})__(?!\w)|_(?=\{|\/¯)|(?<=[)\]}])_(?=[a-zA-Z\d])`,
  ].join("|"),
  "gu",
);
/** In `**天气：**明天` and `**Note:**text`, CommonMark does not let the stars close. */
const PUNCTUATION_BEFORE_CLOSER = new RegExp(
  String.raw`(?![*_])[\p{P}\p{S}](?=\*{1,3}[${UNSPACED}])|:(?=\*\*\p{L})`,
  "gu",
);

const PART_OF_A_WORD = /^\*\*\p{L}+\*\*/u;
export const COMPARISON_OR_PROMPT = /^ {0,3}>(?:[\d=$€£]|>> )/;
/** One sign on a line of its own belongs to a sum, and underlines no heading. */
export const LONE_SIGN_AT_END = /\n {0,3}[=-]$/;
export const CRON_LINE = /^ {0,3}\*(?: +[\d*/,-]+){4}/;

/** The options for a lexer that reads Markdown by these rules. */
export function chatDialect(marked: typeof Marked): () => Marked.MarkedOptions {
  class Tokenizer extends marked.Tokenizer {
    override emStrong(source: string, masked: string, before?: string): ReturnType<Marked.Tokenizer["emStrong"]> {
      const at = masked.length - source.length;
      if (!"*_".includes(source[0]!) || masked[at] !== source[0] || !mayOpen(masked, at)) return undefined;
      return super.emStrong(source, masked, IS_UNSPACED.test(masked[at - 1] ?? "") ? " " : before);
    }

    override del(source: string, masked: string, before?: string): Marked.Tokens.Del | undefined {
      return source.startsWith("~~") ? super.del(source, masked, before) : undefined;
    }

    override blockquote(source: string): Marked.Tokens.Blockquote | undefined {
      return COMPARISON_OR_PROMPT.test(source) ? undefined : super.blockquote(source);
    }

    override list(source: string): Marked.Tokens.List | undefined {
      return CRON_LINE.test(source) ? undefined : super.list(source);
    }

    override lheading(source: string): Marked.Tokens.Heading | undefined {
      const heading = super.lheading(source);
      return heading && LONE_SIGN_AT_END.test(heading.raw.trimEnd()) ? undefined : heading;
    }

    override hr(source: string): Marked.Tokens.Hr | undefined {
      return CRON_LINE.test(source) ? undefined : super.hr(source);
    }
  }

  class Hooks extends marked.Hooks {
    /** marked looks for the signs of emphasis in this copy of the text, which must keep its length. */
    override emStrongMask(text: string): string {
      if (!/[*_~]/.test(text)) return text;
      return text
        .replace(MASKED_SPAN, "<$1>")
        .replace(LITERAL_SIGNS, (signs) => "a".repeat(signs.length))
        .replace(PUNCTUATION_BEFORE_CLOSER, (sign) => "字".repeat(sign.length));
    }
  }

  return () => ({ gfm: true, tokenizer: new Tokenizer(), hooks: new Hooks() });
}

/** Whether the run of stars or underscores around `at` may begin emphasis. */
function mayOpen(text: string, at: number): boolean {
  const sign = text[at];
  let start = at;
  while (text[start - 1] === sign && at - start < 3) start--;
  const before = text[start - 1] ?? " ";
  const rest = text.slice(start, start + 100);
  if (before === sign) return false;
  if (IS_UNSPACED.test(before) || BEFORE_EMPHASIS.test(before)) return true;
  // Bold is rarely anything else, so it may follow any sign, and mark part of a word as in habl**o**.
  return WORD_CHARACTER.test(before) ? PART_OF_A_WORD.test(rest) : rest.startsWith("**");
}
