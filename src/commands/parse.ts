export interface ParsedCommand {
  /** In lower case, with `-` for `_`. */
  name: string;
  /** The bot named in `/name@bot`. */
  addressee?: string;
  args: string;
}

export const NAME_RULE = "up to 32 letters, digits, - or _";

/** Scripts that put no spaces between words, and their punctuation. A Latin word ends where one of these begins. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Bopomofo}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const PAUSE = "，。、：；！";

const WORD = String.raw`\w０-９Ａ-Ｚａ-ｚ＿`;
let namePattern: RegExp | undefined;

/** Reads the shape of a command. Whether there is one by that name is the registry's matter. */
export function parseCommand(text: string, prefixes: readonly string[]): ParsedCommand | undefined {
  const start = text.trimStart();
  for (const prefix of prefixes) {
    if (narrow(start.slice(0, prefix.length)) !== prefix) continue;
    namePattern ??= new RegExp(
      String.raw`^([${WORD}][${WORD}－\-]{0,63})(?:[@＠](\w{1,64}))?(?:[${PAUSE}]|(?=[\s${UNSPACED}])|$)`,
      "u",
    );
    const match = namePattern.exec(start.slice(prefix.length, prefix.length + 140));
    if (!match) continue;
    const args = start.slice(prefix.length + match[0].length).trim();
    return { name: normalName(match[1]!), addressee: match[2], args };
  }
  return undefined;
}

/** Full-width letters, digits and signs as their ordinary forms, which is what a Chinese keyboard means by them. */
export function narrow(text: string): string {
  return text.normalize("NFKC");
}

function normalName(name: string): string {
  return narrow(name).toLowerCase().replaceAll("_", "-");
}

/** A name as a host wrote it, with or without its slash. Undefined if no command can have it. */
export function commandName(written: string): string | undefined {
  const name = normalName(written.trim()).replace(/^[/!]/, "");
  return /^[a-z0-9][a-z0-9-]{0,31}$/.test(name) ? name : undefined;
}

export function firstWord(args: string): [word: string, rest: string] {
  const end = args.search(/\s/);
  return end < 0 ? [args, ""] : [args.slice(0, end), args.slice(end).trim()];
}

/** Like `firstWord`, for a word in Latin letters, which may also end where Chinese begins: `fast，你好`. */
export function firstLatinWord(args: string): [word: string, rest: string] {
  const match = new RegExp(String.raw`^([!-~０-９Ａ-Ｚａ-ｚ－．／]+)(?:[${PAUSE}]|(?=[\s${UNSPACED}])|$)`, "u").exec(
    args.slice(0, 300),
  );
  return match ? [narrow(match[1]!), args.slice(match[0].length).trim()] : ["", args];
}
