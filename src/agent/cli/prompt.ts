import type { Turn } from "../agent.ts";

const HEADINGS = ["Instructions", "Earlier in this conversation", "Attachments", "Time", "New message"] as const;
const HEADING_WORDS = HEADINGS.map((heading) => heading.toLowerCase().replaceAll(" ", ""));
const LINE = /[^\n\r\v\f\u0085\u2028\u2029]+/g;
const LINE_BREAK = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/g;
const TIME_LABEL = /(?<=^\[)\w{3} \d{4}-\d\d-\d\d [^\]\n]{1,30}(?=\])/gm;

/** It shows as nothing, and keeps a program from seeing its own syntax. */
const WORD_JOINER = "\u2060";
/** Claude Code attaches the file in ` @path`, even with its tools off. An e-mail address or `"@types/x"` is safe. */
const FILE_MENTION = /(?<![!-Z\\-~])@(?=\S)/g;
/** Codex loads the skill in `$name` or `[$name](path)`. Skills are named in lower case, so `$HOME` is safe. */
const SKILL_MENTION = /\$(?=[\d_-]{0,64}[a-z])|(?<=\[)\$/g;

/**
 * All that the program has not yet seen, as one text. It always starts with a heading, so that no message can be
 * taken for one of the program's flags, subcommands or slash commands.
 */
export function promptOf(
  turn: Turn,
  { isResumed, withSystem, command }: { isResumed: boolean; withSystem: boolean; command: string },
): string {
  const { system, messages, attachments } = turn;
  const unseen = messages.slice(isResumed ? turn.knownMessages : 0, -1);
  const sections: Record<(typeof HEADINGS)[number], string> = {
    Instructions: withSystem ? system : "",
    // Only a speaker's label starts at the margin, so that no line of a message passes for another speaker.
    "Earlier in this conversation": unseen
      .map(({ role, content }) => `${role === "user" ? "User" : "You"}: ${content.replace(LINE_BREAK, "\n  ")}`)
      .join("\n\n"),
    Attachments: attachments.length > 0 ? "The files named below were not passed on, and you cannot open them." : "",
    Time: timeOf(turn),
    "New message": messages.at(-1)!.content || " ",
  };
  const prompt = HEADINGS.filter((heading) => sections[heading])
    .map((heading) => `[${heading}]\n${sections[heading].replace(LINE, quoteIfHeading)}`)
    .join("\n\n")
    .replaceAll("\0", "")
    .replace(FILE_MENTION, `${WORD_JOINER}@`);
  return /codex[^/\\]*$/i.test(command) ? prompt.replace(SKILL_MENTION, `$$${WORD_JOINER}`) : prompt;
}

/** When the new message was sent. Events and unanswered messages may come before it in the same model message. */
function timeOf({ modelMessages }: Turn): string {
  const pieces = modelMessages.findLast((message) => message.role === "user")?.content ?? [];
  return pieces.flatMap((piece) => (piece.type === "text" && piece.text.match(TIME_LABEL)) || []).at(-1) ?? "";
}

/** A model would take `**［new message］**` for a heading too, so only the letters in the first brackets are compared. */
function quoteIfHeading(line: string): string {
  const words = /^[^\p{L}\p{N}[【]*[[【]([^\]】]*)[\]】]/u.exec(line.normalize("NFKC"))?.[1];
  return words && HEADING_WORDS.includes(words.toLowerCase().replace(/\P{L}/gu, ""))
    ? line.replace(/^ */, "$&> ")
    : line;
}
