import { excerpt } from "../base/text.ts";
import type { Adapter } from "../channel/adapter.ts";
import { type Content, notice } from "../delivery/delivery.ts";
import type { Language } from "../language/language.ts";
import { joined, type Phrase, verbatim } from "../language/phrase.ts";

const MAX_LABEL_LENGTH = 48;

/** A button for a command. `args` names things by ids that never change, since it may be pressed much later. */
export interface Choice {
  label: Phrase;
  command: string;
  args: string;
}

/** Its text says what to type, so the buttons are left out where a channel cannot draw them. */
export interface Offer {
  text: Phrase;
  choices: readonly Choice[];
}

/** What a command says. It is not read as Markdown. */
export type Answer = Phrase | Offer;

export function asOffer(answer: Answer): Offer {
  return "choices" in answer ? answer : { text: answer, choices: [] };
}

/** Each choice on a line of its own, with what to type for it. */
export function listChoices(choices: readonly Choice[]): Phrase {
  const line = ({ label, command, args }: Choice): Phrase => joined(" – ", [typed(command, args), label]);
  return joined("\n", choices.map(line));
}

/** A command as the reader would type it. */
export function typed(command: string, args = ""): Phrase {
  return { in: (language) => `${language.commandPrefix}${command}${args && ` ${args}`}` };
}

export function bullet(item: Phrase): Phrase {
  return joined(" ", [verbatim("•"), item]);
}

export async function contentOf(answer: Answer, language: Language, adapter: Adapter | undefined): Promise<Content> {
  const { text, choices } = asOffer(answer);
  const buttons = choices.slice(0, adapter?.maxButtons ?? 0).map(async ({ label, command, args }) => ({
    label: excerpt(await language.say(label), MAX_LABEL_LENGTH),
    send: await language.say(typed(command, args)),
  }));
  return notice(await language.say(text), await Promise.all(buttons));
}
