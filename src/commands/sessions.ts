// The earlier sessions of the conversation that the command was typed in.
import { z } from "zod";
import { excerpt } from "../base/text.ts";
import { joined, lines, type Phrase, sentences, verbatim } from "../language/phrase.ts";
import { time } from "../language/times.ts";
import { previewOf } from "../sessions/history.ts";
import type { Archive } from "../sessions/row.ts";
import { type AccessNeeds, accessRefusal, mayUse } from "./access.ts";
import type { Choice } from "./answer.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";
import { narrow } from "./parse.ts";

const MAX_SHOWN = 20;
const MAX_BUTTONS = 8;

/** Anyone may undo a reset. Going further back is reading old history. */
const GOING_FURTHER_BACK = { name: "resume", access: "trustedInRooms" } as const;

type Titled = Pick<Archive, "label" | "preview">;

/** What `/name` called it, or else how it began. */
export function titleOf({ label, preview }: Titled): Phrase {
  const title = label ?? preview;
  return title ? verbatim(title) : words("nothingSaid");
}

/** Numbers move as sessions are added, so a button has the session's id. */
export function resumeButton(archive: Archive, number: number): Choice {
  return { label: joined(" ", [verbatim(`${number}.`), titleOf(archive)]), command: "resume", args: archive.sessionId };
}

export function sessionLine(archive: Archive, number: number, zone: string | undefined): Phrase {
  return joined(" · ", [resumeButton(archive, number).label, time(archive.startedAt, zone)]);
}

export const sessions: Command<keyof AccessNeeds> = {
  name: "sessions",
  description: words("aboutSessions"),
  group: "History",
  access: "trustedInRooms",
  isPrivate: true,
  isConfidential: true,
  isAboutSession: true,
  timing: "immediate",
  async run({ session, caller }, _args, services) {
    const title = titleOf({ label: session.row.label, preview: previewOf(await session.history()) });
    const now = words("sessionNow", { title });
    const earlier = await session.archives();
    if (earlier.length === 0) return lines(now, words("noEarlierSessions"));
    const shown = earlier.flatMap((archive, index) =>
      index < MAX_SHOWN || archive.label ? sessionLine(archive, index + 1, services.config.session.timezone) : [],
    );
    const older = earlier.length - shown.length;
    const hint = mayUse(services, caller, GOING_FURTHER_BACK) && words("howToResume");
    return {
      text: lines(now, ...shown, older > 0 && words("olderSessions", { count: older }), hint),
      choices: earlier.slice(0, MAX_BUTTONS).map((archive, index) => resumeButton(archive, index + 1)),
    };
  },
};

const resumeArgs = z.object({ session: z.string().optional() });

export const resume: Command<keyof AccessNeeds, typeof resumeArgs> = {
  name: "resume",
  description: words("aboutResume"),
  group: "History",
  args: resumeArgs,
  argNames: { session: words("nameSession") },
  isAboutSession: true,
  timing: "queued",
  changesSession: true,
  refusal: (caller, { session }, services) =>
    session ? accessRefusal(services, caller, GOING_FURTHER_BACK) : undefined,
  async run({ session, caller }, { session: wanted = "" }, services) {
    const refusal = session.row.resumed && accessRefusal(services, caller, GOING_FURTHER_BACK);
    if (refusal) return refusal;
    if (wanted === session.id) return words("alreadyInSession");
    const archive = findArchive(await session.archives(), wanted);
    if (!archive && !wanted) return words("nothingToResume");
    if (!archive)
      return sentences(
        words("noSuchSession", { name: excerpt(wanted) }),
        mayUse(services, caller, sessions) && words("sessionsHint"),
      );
    return (await session.resume(archive)) ? words("resumed", { title: titleOf(archive) }) : words("transcriptRemoved");
  },
};

function findArchive(earlier: readonly Archive[], wanted: string): Archive | undefined {
  const plain = (title: string): string => narrow(excerpt(title)).toLowerCase();
  const title = plain(wanted);
  return (
    earlier.find(({ sessionId }) => sessionId === wanted) ??
    (/^\d*$/.test(title)
      ? earlier[Number(title || 1) - 1]
      : earlier.find((each) => plain(each.label ?? "") === title)) ??
    earlier.find((each) => !each.label && /\D/.test(title) && plain(each.preview ?? "") === title)
  );
}

const nameArgs = z.object({ title: z.string() });

export const name: Command<never, typeof nameArgs> = {
  name: "name",
  description: words("aboutName"),
  group: "History",
  access: "trustedInRooms",
  args: nameArgs,
  argNames: { title: words("nameTitle") },
  isAboutSession: true,
  timing: "queued",
  refusal: (_caller, { title }) => (/\D/.test(narrow(title)) ? undefined : words("titleIsNumber")),
  run({ session }, { title }) {
    session.update({ label: excerpt(title) });
    return words("named", { title: excerpt(title) });
  },
};
