import { LRUCache } from "lru-cache";
import type { Envelope } from "../channel/envelope.ts";
import type { Connection } from "../delivery/channels.ts";
import type { Needs } from "../services.ts";

const MAX_ALBUM_PARTS = 20;

/** Decides which of a room's messages are meant for the bot. Give it one room's messages one at a time. */
export class Addressing<Arrival extends { connection: Connection; envelope: Envelope; key: string }> {
  /** Only one part of an album carries the caption, and with it the mention. These are the parts up to it. */
  readonly #albums = new LRUCache<string, { parts: Arrival[]; isOurs: boolean }>({ max: 100 });

  constructor(private readonly services: Needs<"store" | "directory">) {}

  /** Nothing, or the message and any earlier parts of its album. */
  async meantForBot(arrival: Arrival, isAddressed: boolean): Promise<Arrival[]> {
    const { envelope, key } = arrival;
    const album = envelope.albumId && `${key} ${envelope.origin.peerId} ${envelope.albumId}`;
    const earlier = album ? this.#albums.get(album) : undefined;
    // If the caption comes again, storing it failed, and so may the parts before it, which the platform will not repeat.
    if (earlier?.isOurs) return earlier.parts.at(-1)!.envelope.id === envelope.id ? earlier.parts : [arrival];
    const parts = [...(earlier?.parts ?? []), arrival].slice(-MAX_ALBUM_PARTS);
    const isOurs = isAddressed || (await this.#answersEverything(arrival));
    if (album) this.#albums.set(album, { parts, isOurs });
    return isOurs ? parts : [];
  }

  async #answersEverything({ connection, envelope, key }: Arrival): Promise<boolean> {
    const { store, directory } = this.services;
    const activation = (await store.row(key))?.groupActivation;
    return activation ? activation === "always" : directory.room(connection.policy, envelope)?.requireMention === false;
  }
}
