import type { Turn } from "../agent.ts";

/**
 * All that the program has not yet seen, as one text. It always starts with a heading, so that no message can be
 * taken for one of the program's flags, subcommands or slash commands.
 */
export function promptOf(turn: Turn, { isResumed, withSystem }: { isResumed: boolean; withSystem: boolean }): string {
  const { system, messages, attachments } = turn;
  const unseen = messages.slice(isResumed ? turn.knownMessages : 0, -1);
  const sections = {
    Instructions: withSystem ? system : "",
    "Earlier in this conversation": unseen
      .map(({ role, content }) => `${role === "user" ? "User" : "You"}: ${content}`)
      .join("\n\n"),
    Attachments: attachments.length > 0 ? "The files named below were not passed on, and you cannot open them." : "",
    "New message": messages.at(-1)!.content || " ",
  };
  return Object.entries(sections)
    .filter(([, text]) => text)
    .map(([heading, text]) => `[${heading}]\n${text}`)
    .join("\n\n");
}
