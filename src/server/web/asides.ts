import { LRUCache } from "lru-cache";
import type { Message } from "../../operator/messages.ts";
import { fileIdOf } from "../../replies/reply.ts";
import { liveName, type StoredFiles } from "../../store/port.ts";

const PREFIX = "aside-";
const MAX_SHOWN = 200;

/**
 * What the web chat shows that the history does not keep: commands, their replies and the gateway's notices. Each is a
 * file beside the session's transcript, so it waits for a tab through a restart, and is erased when the session is.
 */
export class Asides {
  /** By transcript, oldest first. */
  readonly #known = new LRUCache<string, Promise<Message[]>>({ max: 4 });
  #kept = 0;

  constructor(private readonly files: StoredFiles | undefined) {}

  async of(transcript: string): Promise<readonly Message[]> {
    return this.#listOf(transcript);
  }

  /** A message whose id is known is a repeat, and is dropped. */
  async keep(transcript: string, message: Message): Promise<void> {
    const list = await this.#listOf(transcript);
    if (list.some(({ id }) => id === message.id)) return;
    // The names sort in the order of keeping, also within one millisecond.
    const name = `${PREFIX}${message.at}-${String(this.#kept++).padStart(9, "0")}-${fileIdOf(message.id)}`;
    await this.files?.put(transcript, name, Buffer.from(JSON.stringify(message)));
    list.push(message);
    list.splice(0, list.length - MAX_SHOWN);
  }

  #listOf(transcript: string): Promise<Message[]> {
    const name = liveName(transcript);
    const list = this.#known.get(name) ?? this.#read(name);
    this.#known.set(name, list);
    list.catch(() => this.#known.delete(name));
    return list;
  }

  async #read(transcript: string): Promise<Message[]> {
    const names = ((await this.files?.ids(transcript)) ?? []).filter((name) => name.startsWith(PREFIX));
    const files = await Promise.all(
      names
        .sort()
        .slice(-MAX_SHOWN)
        .map((name) => this.files!.get(transcript, name)),
    );
    return files.flatMap((bytes) => (bytes ? (JSON.parse(new TextDecoder().decode(bytes)) as Message) : []));
  }
}
