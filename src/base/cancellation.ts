import { setMaxListeners } from "node:events";

/** Like an AbortController, but its signal is made only if asked for: on Node 20 one costs a tenth of a turn. */
export class Cancellation {
  reason: Error | undefined;
  #controller: AbortController | undefined;
  readonly #listeners: ((reason: Error) => void)[] = [];

  /** Cancelled when `parent` is. */
  constructor(parent?: Cancellation) {
    parent?.onCancel((reason) => this.cancel(reason));
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      const controller = (this.#controller = new AbortController());
      // Every tool call of a turn may listen at once, which Node would otherwise report as a leak.
      setMaxListeners(0, controller.signal);
      this.onCancel((reason) => controller.abort(reason));
    }
    return this.#controller.signal;
  }

  cancel(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.#listeners) listener(reason);
  }

  onCancel(listener: (reason: Error) => void): void {
    if (this.reason) listener(this.reason);
    else this.#listeners.push(listener);
  }

  throwIfCancelled(): void {
    if (this.reason) throw this.reason;
  }

  /** Rejects on cancellation even if `work` ignores it and never ends. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.onCancel(reject);
      work.then(resolve, reject);
    });
  }
}
