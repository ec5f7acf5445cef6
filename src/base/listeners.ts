import { messageOf } from "./errors.ts";
import type { Logger } from "./log.ts";

/** A host's listeners for one kind of event. One that throws is logged, and disturbs nothing. */
export class Listeners<Event> {
  readonly #all = new Set<(event: Event) => unknown>();

  constructor(
    private readonly log: Logger,
    private readonly nameInLog: string,
  ) {}

  /** Returns a function that removes it. */
  add(listener: (event: Event) => unknown): () => void {
    this.#all.add(listener);
    return () => void this.#all.delete(listener);
  }

  tell(event: Event): void {
    for (const listener of this.#all) {
      Promise.resolve(event)
        .then(listener)
        .catch((error: unknown) => this.log.error(`${this.nameInLog} failed: ${messageOf(error)}`));
    }
  }
}
