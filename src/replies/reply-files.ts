// The bytes of a reply wait in the store's files, never in a queue.
import { HawserError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { asDeliveries, type Content, OUTBOX_PREFIX } from "../delivery/delivery.ts";
import { REPLY_FILES_PREFIX, type Store, type TranscriptChange } from "../store/port.ts";
import type { CheckedReply } from "./reply.ts";

/** Bytes that must be stored before the commit that names them. */
export interface UnstoredFiles {
  owner: string;
  bytes: ReadonlyMap<string, Uint8Array>;
}

/** If `keptUnder` is a transcript, the files stay beside it. Otherwise they go once the reply is sent. */
export function contentOf(
  store: Store,
  { parts, bytes }: CheckedReply,
  keptUnder?: string,
): { content: Content; files?: UnstoredFiles } {
  if (!bytes) return { content: { parts } };
  if (!store.files) throw new HawserError("bad-input", "A reply cannot have files, because this store keeps none.");
  const owner = keptUnder ?? REPLY_FILES_PREFIX + newId();
  return { content: { parts, filesOf: owner }, files: { owner, bytes } };
}

/** Where the files go that `onReply` hooks give a reply. It follows from the reply's id, so an erasure knows it in advance. */
export function hookFilesOf(replyId: string): string {
  return REPLY_FILES_PREFIX + replyId;
}

export async function storeFiles(store: Store, { owner, bytes }: UnstoredFiles): Promise<void> {
  for (const [fileId, data] of bytes) await store.files!.put(owner, fileId, data);
}

/** For the commit that ends a reply. */
export function fileErasures({ filesOf }: Pick<Content, "filesOf">): TranscriptChange[] {
  return filesOf?.startsWith(REPLY_FILES_PREFIX) ? [{ name: filesOf, erase: true }] : [];
}

export async function filesOfUnsentReplies(store: Store): Promise<string[]> {
  const owners: string[] = [];
  for (const lane of await store.lanes()) {
    if (!lane.startsWith(OUTBOX_PREFIX)) continue;
    for (const { body } of asDeliveries(await store.queue(lane))) if (body.filesOf) owners.push(body.filesOf);
  }
  return owners;
}
