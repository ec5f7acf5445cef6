import { z } from "zod";
import { excerpt } from "../base/text.ts";
import { mayUse } from "../commands/access.ts";
import type { Command } from "../commands/command.ts";
import { words as commandWords } from "../commands/messages/index.ts";
import { resume, resumeButton, sessionLine } from "../commands/sessions.ts";
import { joined, lines, verbatim } from "../language/phrase.ts";
import { transcriptName } from "../sessions/transcript.ts";
import { isSharedByAllDms } from "../turn/cli-access.ts";
import { words } from "./messages/index.ts";

const MAX_HITS = 5;
const MAX_QUERY_LENGTH = 200;

const args = z.object({ words: z.string().max(MAX_QUERY_LENGTH) });

/** It reads only the sessions of the caller's own key. A room's sessions hold other people's words, so it has no search. */
export const search: Command<"store" | "config" | "directory" | "channels", typeof args> = {
  name: "search",
  description: words("about"),
  group: "History",
  place: "direct",
  args,
  argNames: { words: words("argument") },
  timing: "immediate",
  refusal: ({ key }, _args, services) => (isSharedByAllDms(services, key) ? words("shared") : undefined),
  async run({ session, caller }, { words: query }, services) {
    const { find, wordsOf } = await import("./find.ts");
    const earlier = await session.archives();
    const transcripts = [transcriptName(session.row), ...earlier.map(({ transcript }) => transcript)];
    const hits = wordsOf(query).length > 0 ? await find(services.store, transcripts, query, MAX_HITS + 1) : [];
    if (hits.length === 0) return words("nothing", { query: excerpt(query) });

    // Each has the number that /sessions gives it.
    const shown = hits.slice(0, MAX_HITS).map(({ transcript, passage }) => {
      const number = transcripts.indexOf(transcript);
      return { number, archive: earlier[number - 1], passage };
    });
    const choices = shown.flatMap(({ archive, number }) => (archive ? resumeButton(archive, number) : []));
    const results = shown.map(({ archive, number, passage }) =>
      lines(
        archive ? sessionLine(archive, number, services.config.session.timezone) : words("thisSession"),
        verbatim(passage),
      ),
    );
    const more = hits.length > MAX_HITS && words("more");
    const hint = choices.length > 0 && mayUse(services, caller, resume) && commandWords("howToResume");
    return { text: joined("\n\n", [...results, (more || hint) && lines(more, hint)]), choices };
  },
};
