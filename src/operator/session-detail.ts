import { HawserError } from "../base/errors.ts";
import { describeAddress } from "../delivery/routes.ts";
import { type ExpiryReason, nextExpiry } from "../sessions/expiry.ts";
import { sessionKind } from "../identity/key-parts.ts";
import { personKey } from "../identity/keys.ts";
import { OWNERS_TERMINAL } from "../identity/links.ts";
import { entryMarkdown } from "../sessions/markdown.ts";
import type { Archive, Row } from "../sessions/row.ts";
import { type Entry, textOf } from "../sessions/transcript.ts";
import { inboxLane } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { contextUsed } from "../turn/context-use.ts";
import { Session } from "../turn/session.ts";
import type { Input } from "./inputs.ts";
import { type SessionSummary, summarise } from "./listing.ts";
import { findSession, findTranscript } from "./lookup.ts";
import { readPage } from "./transcript-pages.ts";

export interface TranscriptLine {
  id: string;
  role: "user" | "assistant" | "summary";
  timestamp: string;
  text: string;
}

export interface TranscriptPage {
  /** Oldest first. */
  messages: TranscriptLine[];
  /** Pass it as `before` for older messages. Null if there are none. */
  next: string | null;
}

export interface SessionFacts extends SessionSummary {
  row: Row;
  /** For the model that the next turn will use. */
  context: { model: string; used: number; window: number; estimated: boolean };
  /** Where replies last went. */
  route: string | null;
  dock: string | null;
  nextReset: { reason: ExpiryReason; at: number } | null;
  /** Jobs in its lane, the running one included. */
  queued: number;
  /** Newest first. */
  earlier: readonly Archive[];
}

export interface SessionDetail extends SessionFacts {
  /** The last page. */
  transcript: TranscriptPage;
}

const PAGE_MESSAGES = 50;
const EXPORT_CHARACTERS = 16_000_000;

type FactsNeeds = Needs<"config" | "store" | "clock" | "models" | "histories" | "directory" | "workspace">;

export async function describeSession(services: FactsNeeds, key: string): Promise<SessionDetail> {
  return { ...(await sessionFacts(services, key)), transcript: await readTranscript(services, { key }) };
}

export async function sessionFacts(services: FactsNeeds, written: string): Promise<SessionFacts> {
  const { store, clock, models, directory, workspace } = services;
  const { key, row } = await findSession(services, written);
  // This copy is never committed. It works out when a session began if the row does not say.
  const session = await Session.open(services, key);
  const model = models.of(row);
  const inRoom = ["group", "thread"].includes(sessionKind(key, row));
  const forOwner = !inRoom && directory.isOwner(row.origin?.from ?? (key === directory.mainKey ? OWNERS_TERMINAL : ""));
  const use = await contextUsed(session, workspace.parts({ inRoom, forOwner }));
  return {
    ...summarise(key, row, clock.now()),
    row,
    context: { model: model.ref, window: model.contextWindow, ...use },
    route: row.lastTo ?? null,
    dock: dockOf(services, key, row),
    nextReset: nextReset(services, key, session.row),
    queued: (await store.queue(inboxLane(key))).length,
    earlier: await store.archives(key),
  };
}

function dockOf({ config, directory }: Needs<"config" | "directory">, key: string, row: Row): string | null {
  const { people } = directory;
  // Where everyone shares a session, the dock that counts is that of whoever wrote last.
  const person =
    config.session.dmScope === "main" && key === directory.mainKey
      ? people.of(row.origin?.from ?? "")
      : people.all().find((candidate) => personKey(config, candidate) === key);
  const dock = person && directory.dockOfPerson(person);
  return dock ? describeAddress(dock) : null;
}

function nextReset({ config }: Needs<"config">, key: string, row: Row): SessionDetail["nextReset"] {
  const kind = sessionKind(key, row);
  // Only a person's message rolls a session over.
  if (kind === "synthetic") return null;
  const place = {
    channel: row.origin?.provider ?? row.lastChannel ?? "",
    chatType: kind === "direct" ? kind : ("group" as const),
    threadId: kind === "thread" ? key : undefined,
  };
  return nextExpiry(config, row, place) ?? null;
}

export async function readTranscript(
  services: Needs<"config" | "store">,
  input: Input<"transcript">,
): Promise<TranscriptPage> {
  const { before, limit = PAGE_MESSAGES } = input;
  const { name } = await findTranscript(services, input);
  const { items, hasMore } = await readPage(
    services.store,
    name,
    { order: "newest-first", past: before, limit },
    lineOf,
  );
  return { messages: items, next: hasMore ? items[0]!.id : null };
}

function lineOf({ id, type, timestamp, summary, message }: Entry): TranscriptLine | undefined {
  if (type === "compaction") return { id, role: "summary", timestamp, text: summary ?? "" };
  if (message?.role !== "user" && message?.role !== "assistant") return undefined;
  const text = textOf(message);
  return text ? { id, role: message.role, timestamp, text } : undefined;
}

export interface ExportedSession {
  key: string;
  sessionId: string;
  markdown: string;
  /** Pass it as `skip` for the next part. Absent from the last. */
  next?: number;
}

/** A transcript has no limit of its own, so a large one comes in parts, or it could use up the gateway's memory. */
export async function exportSession(
  services: Needs<"config" | "store">,
  input: Input<"export">,
): Promise<ExportedSession> {
  const { key, sessionId, label, name } = await findTranscript(services, input);
  let markdown = input.skip ? "" : `# ${label ?? key}\n\n`;
  let entries = 0;
  for await (const entry of services.store.entries(name, "oldest-first")) {
    if (markdown.length > EXPORT_CHARACTERS) {
      if (input.skip !== undefined) return { key, sessionId, markdown, next: entries };
      throw new HawserError(
        "bad-input",
        `${key} is too large for one answer. Pass skip: 0, and then each answer's next.`,
      );
    }
    if (++entries > (input.skip ?? 0)) markdown += entryMarkdown(entry);
  }
  return { key, sessionId, markdown };
}
