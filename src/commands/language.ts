import { z } from "zod";
import { excerpt } from "../base/text.ts";
import type { Language } from "../language/language.ts";
import type { Languages } from "../language/languages.ts";
import { lines, type Phrase, verbatim } from "../language/phrase.ts";
import { listChoices, type Offer } from "./answer.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

const AS_THE_APP = "auto";

const args = z.object({ language: z.string().max(60).optional() });

export const language: Command<"languages" | "clock", typeof args> = {
  name: "language",
  description: words("aboutLanguage"),
  group: "Settings",
  args,
  argNames: { language: words("nameLanguage") },
  completions: ({ languages }) => [...languages.available, AS_THE_APP],
  timing: "immediate",
  needsNoSession: true,
  isPrivate: true,
  run(run, { language: written }, { languages, clock }) {
    if (!written)
      return withChoices(words("languageInUse", { language: ownName(run.language.tag) }), languages.available);
    const isAuto = narrow(written).toLowerCase() === AS_THE_APP;
    const chosen = isAuto
      ? languages.ofPlatform(run.caller.account, run.job.envelope.locale)
      : find(written, languages, run.language);
    if (Array.isArray(chosen)) {
      if (chosen.length > 0) return withChoices(words("whichLanguage"), chosen);
      return withChoices(words("noSuchLanguage", { name: excerpt(written) }), languages.available);
    }
    run.draft.changes.records.push(
      ...languages.choose(run.caller.account, isAuto ? undefined : chosen.locale, clock.now()),
    );
    // The choice is not stored yet, so the run would still speak the old language.
    return { in: () => chosen.say(words("languageChosen", { language: ownName(chosen.tag) })) };
  },
};

/** By its tag, or by a part of its name in any of the bot's languages. Otherwise the tags that it could mean. */
function find(written: string, languages: Languages, reader: Language): Language | string[] {
  const plain = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const isMeant = (tag: string): boolean =>
    [reader.locale, ...languages.available].some((speaker) => plain(nameOf(tag, speaker)).includes(plain(written)));
  // Two Latin letters are a tag, and would be found inside some name by chance.
  const named = /^[a-z]{1,3}$/i.test(written) ? [] : languages.available.filter(isMeant);
  return languages.find(narrow(written)) ?? (named.length === 1 ? languages.find(named[0])! : named);
}

function nameOf(tag: string, speaker: string): string {
  return new Intl.DisplayNames(speaker, { type: "language" }).of(tag) ?? tag;
}

function ownName(tag: string): string {
  return nameOf(tag, tag);
}

function withChoices(heading: Phrase, tags: readonly string[]): Offer {
  const choices = [
    ...tags.map((tag) => ({ label: verbatim(ownName(tag)), command: "language", args: tag })),
    { label: words("languageOfApp"), command: "language", args: AS_THE_APP },
  ];
  return { text: lines(heading, listChoices(choices)), choices };
}
