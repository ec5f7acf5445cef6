import { type Logger, messageOf } from "../../src/channel/index.ts";

/**
 * The bot's writes to the store. Adapters do not wait for them, and do not always say which request one belongs to. So
 * a request waits for all that have begun, and fails if any failed meanwhile: a needless redelivery is only a duplicate.
 */
export class Writes {
  failures = 0;
  /** Resolves when every write that has begun so far has ended. */
  ended: Promise<unknown> = Promise.resolve();

  constructor(private readonly log: Logger) {}

  /** The promise that it returns never rejects, since adapters leave it unhandled. */
  watch(write: Promise<unknown>): Promise<void> {
    const watched = write.then(
      () => {},
      (error: unknown) => {
        this.failures++;
        this.log.error(
          `Something was not stored, so the platform is asked to send its requests again: ${messageOf(error)}`,
        );
      },
    );
    this.ended = this.ended.then(() => watched);
    return watched;
  }
}
