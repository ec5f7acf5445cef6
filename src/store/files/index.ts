import pLimit from "p-limit";
import { HawserError, hasCode } from "../../base/errors.ts";
import type { Spelling } from "../../search/spellings.ts";
import type { Archive } from "../../sessions/row.ts";
import type { Entry } from "../../sessions/transcript.ts";
import { LocalStore } from "../local-store.ts";
import type { Change, Claim, Outcome, Store, StoredFiles, StoreHost } from "../port.ts";
import { Contents } from "./contents.ts";
import { Folder, type FolderOptions } from "./folder.ts";
import type { Order } from "./lines.ts";
import { Writer } from "./writer.ts";

export type { Disk, DiskFile } from "./disk.ts";

export interface FileStoreOptions extends FolderOptions {
  /** Shows the state as it was at `open`, and writes nothing. Only if `"locked"` does it take the lock. */
  readOnly?: boolean | "locked";
}

/** Keeps state in OpenClaw's layout, behind a journal. See docs/storage.md. */
export function fileStore(options: FileStoreOptions): Store {
  return new FileStore(options);
}

class FileStore extends LocalStore {
  readonly location: string;
  readonly #folder: Folder;
  readonly #readOnly: boolean | "locked";
  #contents: Contents;
  #writer: Writer | undefined;
  #unlockReader: (() => void) | undefined;
  /** Each `open` or `close` waits for the one before. */
  readonly #lock = pLimit(1);

  readonly files: StoredFiles = {
    put: async (transcript, fileId, bytes) => {
      if (!this.#writer) throw this.#notWritable();
      await this.#contents.attachments
        .put(transcript, fileId, bytes)
        .catch((cause: unknown) => Promise.reject(this.#folder.failure("store a file", cause)));
    },
    get: async (transcript, fileId) => this.#contents.attachments.get(transcript, fileId),
    ids: (transcript) => this.#contents.attachments.ids(transcript),
    owners: () => this.#folder.disk.listFolders(this.#folder.files),
  };

  constructor(options: FileStoreOptions) {
    super();
    this.#folder = new Folder(options);
    this.#readOnly = options.readOnly ?? false;
    this.#contents = new Contents(this.#folder);
    this.location = this.#folder.rowsFile;
  }

  get fault(): string | undefined {
    return this.#writer?.fault;
  }

  open(host: StoreHost): Promise<void> {
    return this.#inTurn("open the state", async () => {
      const writer = this.#readOnly ? undefined : await Writer.open(this.#folder, host);
      const contents = writer?.contents ?? (await this.#readOnlyContents());
      if (!writer) contents.state.apply({ sessions: contents.mends(host.clock.now()).map(({ change }) => change) });
      this.#writer = writer;
      this.#contents = contents;
      this.state = contents.state;
    });
  }

  close(): Promise<void> {
    return this.#inTurn("close the state", async () => {
      const writer = this.#writer;
      this.#writer = undefined;
      this.claims.releaseAll();
      this.#unlockReader?.();
      this.#unlockReader = undefined;
      await writer?.close();
    });
  }

  commit(change: Change, claim?: Claim): Promise<Outcome> {
    if (!this.#writer) return Promise.reject(this.#notWritable());
    return claim && !this.claims.holds(claim) ? Promise.resolve("claim-lost") : this.#writer.commit(change);
  }

  async purge(): Promise<void> {
    if (!this.#writer) throw this.#notWritable();
    await this.#writer.purge().catch((cause: unknown) => {
      throw this.#folder.failure("clear erased text from the files", cause);
    });
  }

  override async archives(key: string): Promise<readonly Archive[]> {
    try {
      return this.state.archives.get(key) ?? [];
    } catch (error) {
      if (!this.#writer || !hasCode(error, "state-damaged")) throw error;
      await this.#writer.noteLostList(key);
      return this.#contents.lists.unsaved.get(key) ?? [];
    }
  }

  entries(transcript: string, order: Order): AsyncIterable<Entry> {
    return this.#contents.transcripts.entries(transcript, order);
  }

  async sift(transcripts: readonly string[], words: readonly Spelling[]): Promise<string[]> {
    const { sift } = await import("./sift.ts");
    return sift(transcripts, words, (name) => this.#contents.transcripts.chunks(name));
  }

  async holding(transcripts: readonly string[], texts: readonly string[]): Promise<string[]> {
    const { holding } = await import("./sift.ts");
    return holding(transcripts, texts, (name) => this.#contents.transcripts.chunks(name));
  }

  transcripts(): Promise<string[]> {
    return this.#contents.transcripts.names();
  }

  async #readOnlyContents(): Promise<Contents> {
    if (this.#readOnly !== "locked") return Contents.readUnlocked(this.#folder);
    const { disk, sessions } = this.#folder;
    // Taking the lock would create a folder whose name was mistyped.
    if (disk.size(sessions) === undefined) return new Contents(this.#folder);
    const unlock = await this.#folder.acquire();
    try {
      const contents = await Contents.readUnlocked(this.#folder);
      contents.lists.mayVanish = false;
      this.#unlockReader = unlock;
      return contents;
    } catch (error) {
      unlock();
      throw error;
    }
  }

  #notWritable(): HawserError {
    if (!this.#readOnly) return this.notOpen();
    return new HawserError("store-failed", `${this.location} is open for reading only.`);
  }

  async #inTurn(action: string, step: () => Promise<void>): Promise<void> {
    await this.#lock(step).catch((cause: unknown) => Promise.reject(this.#folder.failure(action, cause)));
  }
}
