/**
 * How a platform writes formatted text. With only `maxLength`, replies stay Markdown. With `escape`, they are
 * parsed and written with the styles given here; a style that is left out becomes ordinary text.
 */
export interface Format {
  /** The longest message, markup included. */
  maxLength: number;
  /** How the platform counts towards `maxLength`, if not in UTF-16 units. */
  lengthOf?: (text: string) => number;

  /** Each piece of a reply of up to 40,000 characters also comes as standard Markdown, in `Outgoing.markdown`. Mentions in it are not silenced. */
  takesMarkdown?: boolean;

  /** Makes text show as it is and ping nobody. */
  escape?: (text: string) => string;
  /** The same for a message sent with formatting off, if anything is needed there. */
  escapePlain?: (text: string) => string;

  /** An invisible sign to put between a style and a letter, on a platform whose styles cannot begin or end in a word. */
  wordBreak?: string;

  // These wrap text that is already escaped.
  bold?: (inner: string) => string;
  italic?: (inner: string) => string;
  strike?: (inner: string) => string;
  quote?: (inner: string) => string;
  /** `url` is http or https and holds no space, quote mark, bracket or `|`. It may hold `&`. */
  link?: (inner: string, url: string) => string;

  // These get the code itself, since most platforms escape it by other rules.
  code?: (code: string) => string;
  /** `language` is empty or a short word such as `ts` or `c++`. */
  codeBlock?: (code: string, language: string) => string;
}
