import type { Message } from "../../../operator/messages.ts";
import type { Conversation } from "../../web/conversation.ts";
import type { Ask } from "./api.ts";
import { type Live, useLive } from "./use-live.ts";

/** A run of a transcript's messages. Unless it `hasLater`, it reaches the end, and grows with it. */
export interface Loaded extends Omit<Conversation, "follows" | "asides"> {
  asides: readonly Message[];
  hasLater: boolean;
}

export interface SessionRef {
  key: string;
  sessionId?: string;
}

export interface LiveConversation extends Live<Loaded> {
  loadMore(side: "earlier" | "later"): Promise<void>;
}

export function useConversation(session: SessionRef, fromStart: boolean): LiveConversation {
  const { key } = session;
  const live = useLive<Loaded>(
    JSON.stringify([session, fromStart]),
    async (ask, loaded) => {
      if (loaded?.hasLater) return loaded;
      const latest = await withLatest(ask, session, loaded);
      if (loaded || !fromStart || !latest.hasEarlier) return latest;
      const { items, hasMore } = await ask("messages", { key, sessionId: latest.sessionId, order: "oldest-first" });
      return { ...latest, messages: items, hasEarlier: false, hasLater: hasMore };
    },
    { topics: [`session ${key}`, `talk ${key}`], pauseMs: 40 },
  );
  return { ...live, loadMore: (side) => live.reload((ask, loaded) => withMore(ask, key, loaded!, side)) };
}

async function withLatest(ask: Ask, session: SessionRef, loaded: Loaded | undefined): Promise<Loaded> {
  const known = loaded && {
    sessionId: loaded.sessionId,
    lastId: loaded.messages.at(-1)?.id,
    lastAsideId: loaded.asides.at(-1)?.id,
  };
  const { follows, asides = loaded!.asides, ...latest } = await ask("conversation", { ...session, known });
  if (!follows) return { ...latest, asides, hasLater: false };
  const messages = [...loaded!.messages, ...latest.messages];
  return { ...latest, asides, messages, hasEarlier: loaded!.hasEarlier, hasLater: false };
}

async function withMore(ask: Ask, key: string, loaded: Loaded, side: "earlier" | "later"): Promise<Loaded> {
  const { sessionId, messages } = loaded;
  if (side === "earlier") {
    const { items, hasMore } = await ask("messages", { key, sessionId, order: "newest-first", past: messages[0]!.id });
    return { ...loaded, messages: [...items, ...messages], hasEarlier: hasMore };
  }
  const { items, hasMore } = await ask("messages", {
    key,
    sessionId,
    order: "oldest-first",
    past: messages.at(-1)!.id,
  });
  // The turns that were open when the reader left the end may be in the transcript by now.
  return { ...loaded, messages: [...messages, ...items], hasLater: hasMore, open: [] };
}
