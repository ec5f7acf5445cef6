// What `gateway.send` and `gateway.ask` do when their time has come.
import { textIn } from "../base/parts.ts";
import type { Address } from "../channel/envelope.ts";
import { accountOf, foldAccount } from "../config/account.ts";
import { type Content, outboxItem } from "../delivery/delivery.ts";
import { describeAddress, followDock } from "../delivery/routes.ts";
import { inboxItem, originAt } from "../inbox/submit.ts";
import { fileErasures } from "../replies/reply-files.ts";
import type { Needs } from "../services.ts";
import { attachmentLabel } from "../sessions/labels.ts";
import type { Change, QueueItem, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";

export type ActionNeeds = Needs<"clock" | "directory" | "channels">;

export type Action = { to: Address } & (
  | { content: Content; isUnrecorded?: true }
  | { prompt: string; wasAdmitted?: true }
);

export type Scheduled = Action & { at: number };

export const SCHEDULED = "scheduled";

/** By the id that `send` or `ask` gave. */
export function scheduledIn(store: Store): Table<Scheduled> {
  return new Table(store, SCHEDULED);
}

export function itemsFor(services: ActionNeeds, action: Action): QueueItem[] {
  const { directory, channels } = services;
  const origin = originAt(action.to);
  // What enters a member's private session, or is answered from its history, is not for the room.
  const to = origin.scope === "private" ? { ...action.to, isPrivate: true, isConfidential: true } : action.to;
  if ("prompt" in action) {
    const { prompt: text, wasAdmitted } = action;
    const task = { kind: "ask", deliver: true, to: describeAddress(to), address: to, wasAdmitted } as const;
    return [inboxItem(services, { origin, text, task })];
  }
  const route = followDock(directory, channels, { to, botId: channels.get(to)?.adapter.botId });
  const delivery = outboxItem(route, action.isUnrecorded ? { ...action.content, isUnrecorded: true } : action.content);
  const text = !action.isUnrecorded && noteOf(action.content);
  return text ? [delivery, inboxItem(services, { origin, text, edit: { kind: "note" } })] : [delivery];
}

function noteOf({ parts }: Content): string {
  const files = parts.flatMap((part) => (part.type === "file" ? attachmentLabel(part.name, part.mimeType) : []));
  return [textIn(parts), ...files].join("\n").trim();
}

/** Removes actions and their files. */
export function removalOf(store: Store, ids: readonly string[]): Required<Pick<Change, "records" | "transcripts">> {
  const scheduled = scheduledIn(store);
  return {
    records: ids.map((id) => scheduled.set(id, null)),
    transcripts: ids.flatMap((id) => {
      const action = scheduled.get(id)!;
      return "content" in action ? fileErasures(action.content) : [];
    }),
  };
}

/** The ids of what is scheduled for these accounts' DMs, or in their name in a room. */
export function scheduledFor(store: Store, accounts: readonly string[]): string[] {
  const wanted = new Set(accounts.map(foldAccount));
  const isTheirs = ({ channel, peerId }: Address): boolean =>
    peerId !== undefined && wanted.has(foldAccount(accountOf({ channel, peerId })));
  return wanted.size > 0 ? [...scheduledIn(store).all].flatMap(([id, { to }]) => (isTheirs(to) ? id : [])) : [];
}

export function filesOfScheduled(store: Store): string[] {
  return [...scheduledIn(store).all.values()].flatMap(
    (action) => ("content" in action && action.content.filesOf) || [],
  );
}
