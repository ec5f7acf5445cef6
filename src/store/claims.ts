import { setMaxListeners } from "node:events";
import type { Claim } from "./port.ts";

/** Claims within one process. Nobody can take one away, so all share a signal that never aborts. */
export class LocalClaims {
  readonly #signal = new AbortController().signal;
  readonly #held = new Map<string, Claim>();

  constructor() {
    setMaxListeners(0, this.#signal);
  }

  take(name: string): Claim | undefined {
    if (this.#held.has(name)) return undefined;
    const claim = new LocalClaim(name, this.#signal, this.#held);
    this.#held.set(name, claim);
    return claim;
  }

  holds(claim: Claim): boolean {
    return claim instanceof LocalClaim && this.#held.get(claim.name) === claim;
  }

  releaseAll(): void {
    this.#held.clear();
  }
}

class LocalClaim implements Claim {
  readonly #held: Map<string, Claim>;

  constructor(
    readonly name: string,
    readonly signal: AbortSignal,
    held: Map<string, Claim>,
  ) {
    this.#held = held;
  }

  async release(): Promise<void> {
    if (this.#held.get(this.name) === this) this.#held.delete(this.name);
  }
}
