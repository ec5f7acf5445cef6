// What lets a store leave out the rows that `rows` was not asked for.
import { foldText, longestMatch } from "../base/text.ts";

/** A database folds these as JavaScript does, whatever its locale and their neighbours: ASCII, and letters that have no case. */
const PLAIN = /[!-~\p{Lo}]+/gu;
/** Looking for more in each row would cost more than handing it over. */
const MOST_CLUES = 50;

/** A piece of each text, to look for in text that is folded. Undefined if every row must be read. */
export function cluesOf(texts: readonly string[] | undefined): string[] | undefined {
  return texts && texts.length <= MOST_CLUES ? texts.map((text) => longestMatch(foldText(text), PLAIN)) : undefined;
}
