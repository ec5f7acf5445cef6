// Commands about what was said before. Each reads only the session that it was typed in.
import { historyTokens, inputBudget, latestTurns } from "../agent/window.ts";
import { count, excerpt } from "../base/text.ts";
import { formatTime } from "../base/times.ts";
import { previewOf } from "../sessions/history.ts";
import { entryMarkdown } from "../sessions/markdown.ts";
import type { Archive } from "../sessions/row.ts";
import { transcriptName } from "../sessions/transcript.ts";
import { modelOf } from "../turn/answer.ts";
import { compact as compactHistory, KEPT_WHOLE } from "../turn/compaction.ts";
import { callerOf, type Command, trustedInRooms } from "./command.ts";

const MAX_SHOWN = 20;

function title({ label, preview }: Pick<Archive, "label" | "preview">): string {
  return [label && `"${label}"`, preview].filter(Boolean).join(" – ") || "nothing said yet";
}

export const sessions: Command = {
  name: "sessions",
  description: "List this conversation's earlier sessions",
  timing: "immediate",
  refusal: trustedInRooms,
  async run(exchange) {
    const { session, services } = exchange;
    const now = `Now: ${title({ label: session.row.label, preview: previewOf(await session.history()) })}`;
    const earlier = await exchange.session.archives();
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
  async run(exchange, args) {
    const earlier = await exchange.session.archives();
    // Going back twice would be reading old history.
    const refusal =
      exchange.session.row.resumed && trustedInRooms(callerOf(exchange.services, exchange.envelope, exchange.key));
    if (refusal) return refusal;
    const wanted = excerpt(args).toLowerCase();
    const archive = /^\d*$/.test(args)
      ? earlier[Number(args || 1) - 1]
      : earlier.find(({ label }) => label?.toLowerCase() === wanted);
    if (!archive)
      return args
        ? `There is no earlier session "${excerpt(args)}". /sessions lists them.`
        : "There is no earlier session to go back to.";
    if (!(await exchange.session.resume(archive)))
      return "That session's transcript has been removed, so it cannot be resumed.";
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

export const exportTranscript: Command = {
  name: "export",
  description: "Get this session's transcript as Markdown",
  timing: "immediate",
  refusal: trustedInRooms,
  async run(exchange) {
    const { session, services, origin } = exchange;
    const sections: string[] = [];
    let room = services.channels.get(origin)?.adapter.sendFile ? MAX_FILE_LENGTH : MAX_LENGTH_AS_MESSAGES;
    for await (const entry of services.store.entries(transcriptName(session.row), "newest-first")) {
      const section = entryMarkdown(entry);
      if (section && room < 0) {
        sections.push(
          "Older messages are left out. The operator can export them all with `hawser sessions export`.\n\n",
        );
        break;
      }
      if (section) sections.push(section);
      room -= section.length;
    }
    if (sections.length === 0) return "Nothing has been said in this session yet.";
    const text = `# ${session.row.label ?? session.key}\n\n${sections.reverse().join("")}`;
    return exchange.sendHome({ text, fileName: `${session.id}.md` });
  },
};

export const compact: Command = {
  name: "compact",
  description: "Summarise old history to free up context",
  timing: "turn",
  refusal: trustedInRooms,
  async run(exchange) {
    const model = modelOf(exchange);
    if (exchange.services.models.isCli(model))
      return `${model.provider} keeps this history itself, and compacts it when it needs to.`;
    const before = await exchange.session.history();
    const lastTurn = before.lines.slice(
      Math.max(
        0,
        before.lines.findLastIndex(({ role }) => role === "user"),
      ),
    );
    const kept = latestTurns(lastTurn, inputBudget(model) * KEPT_WHOLE);
    if (kept.length === before.lines.length) return "There is nothing old enough to summarise yet.";
    await compactHistory(exchange, model, kept);
    const after = await historyTokens(await exchange.session.history());
    return `Compacted the history from about ${count(await historyTokens(before))} tokens to about ${count(after)}. The transcript is still whole.`;
  },
};
