import { MAX_SYSTEM_EVENTS } from "../base/limits.ts";
import { cut } from "../base/text.ts";
import { transcriptName } from "../sessions/transcript.ts";
import { withUnanswered } from "./conclude.ts";
import type { Exchange } from "./exchange.ts";
import type { Chore } from "./job.ts";
import { said } from "./session.ts";

export const MAX_EVENT_LENGTH = 8000;

export async function doChore(exchange: Exchange, { kind, sessionId }: Chore): Promise<void> {
  const { session, text, staged } = exchange;
  const isMoot = sessionId ? sessionId !== session.id : session.isNew && (kind === "reset" || kind === "delete");
  if (isMoot) return session.detach();
  switch (kind) {
    case "event": {
      const event = text.length > MAX_EVENT_LENGTH ? `${cut(text, MAX_EVENT_LENGTH)} [truncated]` : text;
      return session.update({
        systemEvents: [...new Set([...(session.row.systemEvents ?? []), event])].slice(-MAX_SYSTEM_EVENTS),
      });
    }
    case "note":
      await session.append(said("assistant", text));
      return session.update({ unanswered: withUnanswered(session.row.unanswered, text) });
    case "reset":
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
