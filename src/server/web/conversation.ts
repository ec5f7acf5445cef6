// A session as the page follows it: the end of its transcript, the turns in hand, and what was said beside them.
import { z } from "zod";
import { sessionKind } from "../../identity/key-parts.ts";
import type { Activity, OpenTurn } from "../../operator/activity.ts";
import { findTranscript, fullKey, type StoredSession } from "../../operator/lookup.ts";
import { entryMessage, type Message, type Reading, textMessage } from "../../operator/messages.ts";
import { type Page, type PageRequest, readPage } from "../../operator/transcript-pages.ts";
import type { Needs } from "../../services.ts";
import type { Asides } from "./asides.ts";

export const sessionRef = { key: z.string().min(1).max(2000), sessionId: z.string().optional() };

export const conversationInput = z.strictObject({
  ...sessionRef,
  /** What the page has already, so that only the rest is sent. */
  known: z
    .strictObject({ sessionId: z.string(), lastId: z.string().optional(), lastAsideId: z.string().optional() })
    .optional(),
});

export const pageInput = z.strictObject({
  ...sessionRef,
  order: z.enum(["oldest-first", "newest-first"]),
  past: z.string().optional(),
});

export interface Conversation {
  /** Empty if the main session has not begun. */
  sessionId: string;
  /** The messages come after those that the page has. Otherwise they replace them. */
  follows: boolean;
  messages: Message[];
  hasEarlier: boolean;
  open: OpenTurn[];
  /** Absent if they have not changed. */
  asides?: readonly Message[];
  failures: Message[];
}

const PAGE_MESSAGES = 60;
const NOT_BEGUN = {
  sessionId: "",
  follows: false,
  messages: [],
  hasEarlier: false,
  open: [],
  asides: [],
  failures: [],
};

export class Conversations {
  constructor(
    private readonly services: Needs<"config" | "store" | "secrets" | "failures" | "directory">,
    private readonly activity: Activity,
    private readonly asides: Asides,
  ) {}

  async latest(input: z.output<typeof conversationInput>): Promise<Conversation> {
    const { config, store, directory } = this.services;
    const { mainKey } = directory;
    if (fullKey(config, input.key) === mainKey && !input.sessionId && !(await store.row(mainKey))) return NOT_BEGUN;
    const session = await findTranscript(this.services, input);
    const { key, sessionId, name, isLive } = session;
    const known = input.known?.sessionId === sessionId ? input.known : undefined;
    const open = isLive ? await this.activity.openTurns(key, this.#readingOf(session)) : [];
    const { items, hasMore } = await this.#read(session, { order: "newest-first", until: known?.lastId });
    const asides = key === mainKey ? await this.asides.of(name) : [];
    // A turn that ended between the reads would be shown twice.
    if (open.length > 0 && (await store.row(key))?.lastEntryId !== session.row.lastEntryId) return this.latest(input);
    return {
      sessionId,
      follows: known?.lastId !== undefined && !hasMore,
      messages: items,
      hasEarlier: hasMore,
      open,
      asides: known && known.lastAsideId === asides.at(-1)?.id ? undefined : asides,
      failures: this.#failuresIn(session),
    };
  }

  async page({ order, past, ...ref }: z.output<typeof pageInput>): Promise<Page<Message>> {
    return this.#read(await findTranscript(this.services, ref), { order, past });
  }

  #read(session: StoredSession, request: Omit<PageRequest, "limit">): Promise<Page<Message>> {
    const reading = this.#readingOf(session);
    return readPage(this.services.store, session.name, { ...request, limit: PAGE_MESSAGES }, (entry) =>
      entryMessage(entry, reading),
    );
  }

  #readingOf({ key, row }: StoredSession): Reading {
    return { secrets: this.services.secrets, inRoom: ["group", "thread"].includes(sessionKind(key, row)) };
  }

  #failuresIn({ key, startedAt, endedAt }: StoredSession): Message[] {
    return this.services.failures
      .latestFirst()
      .filter(({ subject, at }) => subject === key && at >= startedAt && at <= endedAt)
      .map(({ at, reason }, index) => textMessage(`failure ${at} ${index}`, "failure", at, reason));
  }
}
