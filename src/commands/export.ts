import pLimit from "p-limit";
import { textPart } from "../base/parts.ts";
import type { Language } from "../language/language.ts";
import { onBranch } from "../sessions/branch.ts";
import { entryMarkdown } from "../sessions/markdown.ts";
import { transcriptName } from "../sessions/transcript.ts";
import type { Store } from "../store/port.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";

const MAX_FILE_LENGTH = 2_000_000;
const MAX_LENGTH_AS_MESSAGES = 40_000;

// An export holds megabytes while it is made, and one person can ask for one in many threads at once.
const twoAtATime = pLimit(2);

export const exportTranscript: Command<"store" | "channels"> = {
  name: "export",
  description: words("aboutExport"),
  group: "History",
  access: "trustedInRooms",
  isAboutSession: true,
  timing: "immediate",
  async run({ session, job, replies, language }, _args, { store, channels }) {
    const limit = channels.get(job.envelope.origin)?.adapter.sendFile ? MAX_FILE_LENGTH : MAX_LENGTH_AS_MESSAGES;
    const markdown = await twoAtATime(() => latestAsMarkdown(store, transcriptName(session.row), limit, language));
    if (!markdown) return words("nothingToExport");
    const parts = [textPart(`# ${session.row.label ?? session.key}\n\n${markdown}`)];
    return replies.sendHome({ parts, fileName: `${session.id}.md` });
  },
};

async function latestAsMarkdown(store: Store, transcript: string, limit: number, language: Language): Promise<string> {
  const headings = {
    user: await language.say(words("exportUser")),
    assistant: await language.say(words("exportAssistant")),
    summary: await language.say(words("exportSummary")),
  };
  const sections: string[] = [];
  let room = limit;
  for await (const entry of onBranch(store.entries(transcript, "newest-first"))) {
    const section = entryMarkdown(entry, headings);
    if (section && room < 0) {
      sections.push(`${await language.say(words("exportCut"))}\n\n`);
      break;
    }
    sections.push(section);
    room -= section.length;
  }
  return sections.reverse().join("");
}
