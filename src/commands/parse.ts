export interface ParsedCommand {
  /** In lower case, with `-` for `_`. */
  name: string;
  /** The bot named in `/name@bot`. */
  addressee?: string;
  args: string;
}

const COMMAND = /^\s*[/!]([a-z0-9][\w-]{0,63})(?:@(\w{1,64}))?(?=\s|$)/i;

/** Reads the shape of a command. Whether there is one by that name is the registry's matter. */
export function parseCommand(text: string): ParsedCommand | undefined {
  const match = COMMAND.exec(text);
  return match
    ? { name: normalName(match[1]!), addressee: match[2], args: text.slice(match[0].length).trim() }
    : undefined;
}

export function normalName(name: string): string {
  return name.toLowerCase().replaceAll("_", "-");
}

export function firstWord(args: string): [word: string, rest: string] {
  const end = args.search(/\s/);
  return end < 0 ? [args, ""] : [args.slice(0, end), args.slice(end).trim()];
}
