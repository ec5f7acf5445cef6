import { MAX_SYSTEM_EVENTS } from "../base/limits.ts";
import { transcriptName } from "../sessions/transcript.ts";
import { withUnanswered } from "./conclude.ts";
import type { Exchange } from "./exchange.ts";
import type { Chore } from "../inbox/job.ts";
import { eventText } from "../inbox/system-events.ts";
import { said } from "./session.ts";

export async function doChore(exchange: Exchange, { kind, sessionId }: Chore): Promise<void> {
  const { session, text, staged } = exchange;
  const isMoot = sessionId ? sessionId !== session.id : session.isNew && (kind === "reset" || kind === "delete");
  if (isMoot) return session.detach();
  switch (kind) {
    case "event": {
      // A repeat moves to the end, so that "down", "up", "down" does not end on "up".
      const event = eventText(text);
      const others = session.row.systemEvents?.filter((other) => other !== event) ?? [];
      return session.update({ systemEvents: [...others, event].slice(-MAX_SYSTEM_EVENTS) });
    }
    case "note":
      await session.append(said("assistant", text));
      return session.update({ unanswered: withUnanswered(session.row.unanswered, text) });
    case "reset":
      session.update({ lastInteractionAt: null });
      return session.rollOver("reset");
    case "delete": {
      const names = [transcriptName(session.row), ...(await session.archives()).map(({ transcript }) => transcript)];
      session.detach();
      exchange.services.histories.forget(session.id);
      staged.sessions.push({ key: session.key, expect: { sessionId: session.id }, remove: true, archives: [] });
      staged.transcripts.push(...names.map((name) => ({ name, erase: true as const })));
    }
  }
}
