import { MAX_SYSTEM_EVENTS } from "../base/limits.ts";
import { eventText } from "../inbox/system-events.ts";
import { messageEntry, said, transcriptName } from "../sessions/transcript.ts";
import { withUnanswered } from "./background-report.ts";
import { type InterruptionNeeds, interruptEarlierTurns } from "./interruption.ts";
import type { Handler, Run } from "./run.ts";

export const editSession: Handler<keyof InterruptionNeeds> = (run, next, services) =>
  run.job.edit ? applyEdit(run, services) : next();

async function applyEdit(run: Run, services: InterruptionNeeds): Promise<void> {
  const { kind, sessionId } = run.job.edit!;
  const endsSession = kind === "reset" || kind === "delete";
  if (endsSession) await interruptEarlierTurns(run, services);
  const { session, text, draft } = run;
  if (sessionId ? sessionId !== session.id : session.isNew && endsSession) return session.detach();
  switch (kind) {
    case "event": {
      // A repeat moves to the end, so that "down", "up", "down" does not end on "up".
      const event = eventText(text);
      const others = session.row.systemEvents?.filter((other) => other !== event) ?? [];
      return session.update({ systemEvents: [...others, event].slice(-MAX_SYSTEM_EVENTS) });
    }
    case "note":
      await session.append(messageEntry(said("assistant", text)));
      return session.update({ unanswered: withUnanswered(session.row.unanswered, text) });
    case "reset":
      session.update({ lastInteractionAt: null });
      return session.rollOver("reset");
    case "delete": {
      const names = [transcriptName(session.row), ...(await session.archives()).map(({ transcript }) => transcript)];
      session.detach();
      services.histories.forget(session.id);
      draft.changes.sessions.push({ key: session.key, expect: { sessionId: session.id }, remove: true, archives: [] });
      draft.changes.transcripts.push(...names.map((name) => ({ name, erase: true as const })));
    }
  }
}
