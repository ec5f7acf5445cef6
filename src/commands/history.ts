// Commands about what was said before. Each reads only the session that it was typed in.
import pLimit from "p-limit";
import { historyTokens, latestTurns } from "../agent/window.ts";
import { count, excerpt } from "../base/text.ts";
import { formatTime } from "../base/times.ts";
import { textPart } from "../base/parts.ts";
import type { Store } from "../store/port.ts";
import { previewOf, turnsOf } from "../sessions/history.ts";
import { entryMarkdown } from "../sessions/markdown.ts";
import type { Archive } from "../sessions/row.ts";
import { transcriptName } from "../sessions/transcript.ts";
import { budgetOf, modelOf } from "../turn/fit-window.ts";
import { compact as compactHistory, type CompactionNeeds, KEPT_WHOLE } from "../turn/compaction.ts";
import { type Command, trustedInRooms } from "./command.ts";

const MAX_SHOWN = 20;

function title({ label, preview }: Pick<Archive, "label" | "preview">): string {
  return [label && `"${label}"`, preview].filter(Boolean).join(" – ") || "nothing said yet";
}

export const sessions: Command<"config"> = {
  name: "sessions",
  description: "List this conversation's earlier sessions",
  timing: "immediate",
  refusal: trustedInRooms,
  async run({ session }, _args, services) {
    const now = `Now: ${title({ label: session.row.label, preview: previewOf(await session.history()) })}`;
    const earlier = await session.archives();
    if (earlier.length === 0) return `${now}\nThere are no earlier sessions.`;
    const lines = earlier
      .map(
        (archive, index) =>
          `${index + 1}. ${formatTime(archive.startedAt, services.config.session.timezone)}: ${title(archive)}`,
      )
      .filter((_, index) => index < MAX_SHOWN || earlier[index]!.label);
    const unshown = earlier.length > lines.length ? [`…and ${earlier.length - lines.length} older.`] : [];
    return [now, ...lines, ...unshown, "/resume <number or name> goes back to one."].join("\n");
  },
};

export const resume: Command = {
  name: "resume",
  description: "Undo the last reset, or go back to an earlier session",
  usage: "[number or name]",
  timing: "queued",
  refusal: (caller, args) => (args ? trustedInRooms(caller) : undefined),
  changesSession: true,
  async run({ session, caller }, args) {
    const earlier = await session.archives();
    // Going back twice would be reading old history.
    const refusal = session.row.resumed && trustedInRooms(caller);
    if (refusal) return refusal;
    const wanted = excerpt(args).toLowerCase();
    const archive = /^\d*$/.test(args)
      ? earlier[Number(args || 1) - 1]
      : earlier.find(({ label }) => label?.toLowerCase() === wanted);
    if (!archive)
      return args
        ? `There is no earlier session "${excerpt(args)}". /sessions lists them.`
        : "There is no earlier session to go back to.";
    if (!(await session.resume(archive))) return "That session's transcript has been removed, so it cannot be resumed.";
    return `Resumed: ${title(archive)}`;
  },
};

export const name: Command = {
  name: "name",
  description: "Give this session a title to resume it by",
  usage: "<title>",
  timing: "queued",
  refusal: (caller, args) =>
    trustedInRooms(caller) ??
    (/\D/.test(args) ? undefined : "Use /name <title>, with a title that is not just a number."),
  run({ session }, args) {
    session.update({ label: excerpt(args) });
    return `This session is now "${session.row.label}".`;
  },
};

const MAX_FILE_LENGTH = 2_000_000;
const MAX_LENGTH_AS_MESSAGES = 40_000;

// An export holds megabytes while it is made, and one person can ask for one in many threads at once.
const twoAtATime = pLimit(2);

export const exportTranscript: Command<"store" | "channels"> = {
  name: "export",
  description: "Get this session's transcript as Markdown",
  timing: "immediate",
  refusal: trustedInRooms,
  async run({ session, job, replies }, _args, { store, channels }) {
    const limit = channels.get(job.envelope.origin)?.adapter.sendFile ? MAX_FILE_LENGTH : MAX_LENGTH_AS_MESSAGES;
    const markdown = await twoAtATime(() => latestAsMarkdown(store, transcriptName(session.row), limit));
    if (!markdown) return "Nothing has been said in this session yet.";
    const parts = [textPart(`# ${session.row.label ?? session.key}\n\n${markdown}`)];
    return replies.sendHome({ parts, fileName: `${session.id}.md` });
  },
};

async function latestAsMarkdown(store: Store, transcript: string, limit: number): Promise<string> {
  const sections: string[] = [];
  let room = limit;
  for await (const entry of store.entries(transcript, "newest-first")) {
    const section = entryMarkdown(entry);
    if (section && room < 0) {
      sections.push("Older messages are left out. The operator can export them all with `hawser sessions export`.\n\n");
      break;
    }
    sections.push(section);
    room -= section.length;
  }
  return sections.reverse().join("");
}

export const compact: Command<keyof CompactionNeeds> = {
  name: "compact",
  description: "Summarise old history to free up context",
  timing: "turn",
  refusal: trustedInRooms,
  async run(run, _args, services) {
    const model = modelOf(run, services);
    if (services.models.isCli(model))
      return `${model.provider} keeps this history itself, and compacts it when it needs to.`;
    await services.models.checkWindow(model);
    const before = await run.session.history();
    const budget = budgetOf(run, model);
    const kept = latestTurns(turnsOf(before.lines).at(-1) ?? [], budget * KEPT_WHOLE);
    if (kept.length === before.lines.length) return "There is nothing old enough to summarise yet.";
    await compactHistory(run, services, model, budget, kept);
    const after = await historyTokens(await run.session.history());
    return `Compacted the history from about ${count(await historyTokens(before))} tokens to about ${count(after)}. The transcript is still whole.`;
  },
};
