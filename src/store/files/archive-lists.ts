import { createHash } from "node:crypto";
import { join } from "node:path";
import pLimit from "p-limit";
import { hasCode } from "../../base/errors.ts";
import type { Archive } from "../../sessions/row.ts";
import type { ArchivesByKey } from "../state.ts";
import type { Folder } from "./folder.ts";
import { encodeFrame, readFrames, refuseDamage } from "./frames.ts";

const FILE_NAME = /^[0-9a-f]{32}\.log$/;
const FILES_AT_ONCE = 4;

type List = readonly Archive[];

/**
 * Each key's list of earlier sessions, in a file of its own that is read when it is asked for. A list that has changed
 * stays in memory until a checkpoint saves it. Until then the journal holds it whole, and overrules the file.
 */
export class ArchiveLists implements ArchivesByKey {
  /** An empty list stands for a file that must be removed. */
  readonly unsaved = new Map<string, List>();
  /** Set for a reader without the lock, under whom a gateway may remove a list. */
  mayVanish = false;
  readonly #folder: Folder;
  readonly #keys = new Set<string>();

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  keys(): Iterable<string> {
    return this.#keys;
  }

  has(key: string): boolean {
    return this.#keys.has(key);
  }

  get(key: string): List | undefined {
    if (!this.#keys.has(key)) return undefined;
    const unsaved = this.unsaved.get(key);
    if (unsaved) return unsaved;
    const path = this.pathOf(key);
    const saved = this.readFile(path);
    if (saved) return saved.archives;
    if (this.mayVanish && this.#folder.disk.size(path) === undefined) return undefined;
    return refuseDamage(path, `it lists the earlier sessions of ${key}, and is unreadable or missing`);
  }

  set(key: string, list: List): void {
    this.#keys.add(key);
    this.unsaved.set(key, list);
  }

  delete(key: string): void {
    this.#keys.delete(key);
    this.unsaved.set(key, []);
  }

  /** Notes a key whose list is in its file. */
  addSaved(key: string): void {
    this.#keys.add(key);
  }

  /** A key may be too long for a file name. As JSON, even one with half a surrogate pair has a digest of its own. */
  pathOf(key: string): string {
    const digest = createHash("sha256").update(JSON.stringify(key)).digest("hex");
    return join(this.#folder.lists, `${digest.slice(0, 32)}.log`);
  }

  async paths(): Promise<string[]> {
    const { disk, lists } = this.#folder;
    return (await disk.list(lists)).filter((name) => FILE_NAME.test(name)).map((name) => join(lists, name));
  }

  /** Undefined if the file is missing or damaged, or holds another key's list. */
  readFile(path: string): { key: string; archives: List } | undefined {
    try {
      const [frame] = readFrames(this.#folder, path);
      const { key, archives } = frame?.changes[0]?.sessions?.[0] ?? {};
      return key !== undefined && archives && this.pathOf(key) === path ? { key, archives } : undefined;
    } catch (error) {
      if (hasCode(error, "ENOENT")) return undefined;
      throw error;
    }
  }

  /** Makes these lists durable, as they were after `batch`. One that has changed again since then stays unsaved. */
  async save(lists: ReadonlyMap<string, List>, batch: number): Promise<void> {
    if (lists.size === 0) return;
    const { disk, own, lists: path } = this.#folder;
    if ([...lists.values()].some((list) => list.length > 0)) disk.makeFolder(path);
    if (disk.size(path) !== undefined) {
      const limit = pLimit(FILES_AT_ONCE);
      const writes = Array.from(lists, ([key, list]) => limit(() => this.#write(key, list, batch)));
      // None may still be under way when a failure is reported and the next checkpoint begins.
      await Promise.allSettled(writes);
      await Promise.all(writes);
      for (const folder of [path, own]) await disk.syncFolder(folder);
    }
    for (const [key, list] of lists) if (this.unsaved.get(key) === list) this.unsaved.delete(key);
  }

  async #write(key: string, archives: List, batch: number): Promise<void> {
    const path = this.pathOf(key);
    if (archives.length === 0) return this.#folder.removeWithDraft(path);
    await this.#folder.swapFile(path, [encodeFrame(batch, JSON.stringify([{ sessions: [{ key, archives }] }]))]);
  }
}
