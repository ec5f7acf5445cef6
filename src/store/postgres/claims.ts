import type { Claim } from "../port.ts";
import type { CallQueue } from "./call-queue.ts";

// Until the server has been asked: its default lock table, shared by eight gateways.
const FIRST_LIMIT = 200;

interface Kind {
  /** Held or being asked for. The server would grant a session the same lock twice. */
  names: Set<string>;
  turnedAway: boolean;
}

/**
 * Claims as session advisory locks. These live in a fixed table that the whole server shares, so each kind of name
 * (`in:`, `out:`, `listen:`…) is limited, and on its own: a flood of messages must not crowd out their replies.
 */
export class Claims {
  readonly #calls: CallQueue;
  readonly #onRoom: () => void;
  readonly #kinds = new Map<string, Kind>();
  readonly #names = new WeakMap<Claim, string>();
  #session?: AbortSignal;
  #limit = FIRST_LIMIT;

  /** `onRoom` is called when claims were refused for the limit and now fit. */
  constructor(calls: CallQueue, onRoom: () => void) {
    this.#calls = calls;
    this.#onRoom = onRoom;
  }

  /** Only inbox and outbox lanes are many, so between them all gateways take half of the table at most. */
  share(lockTable: number, gateways: number): void {
    this.#limit = Math.ceil(lockTable / 4 / gateways);
  }

  /** Undefined once it is released. */
  nameOf(claim: Claim): string | undefined {
    return this.#names.get(claim);
  }

  async take(name: string): Promise<Claim | undefined> {
    const signal = this.#calls.session;
    const kind = this.#kindOf(name);
    if (kind.names.has(name)) return undefined;
    if (kind.names.size >= this.#limit) {
      kind.turnedAway = true;
      return undefined;
    }

    kind.names.add(name);
    let granted: boolean | undefined;
    try {
      granted = await this.#calls.call<boolean>({ do: "claim", name }, signal);
    } finally {
      if (!granted) this.#forget(kind, name);
    }
    if (!granted) return undefined;

    const claim: Claim = {
      signal,
      release: async () => {
        if (!this.#names.delete(claim)) return;
        const released = this.#calls.call({ do: "release", name }, signal);
        this.#forget(kind, name);
        await released;
      },
    };
    this.#names.set(claim, name);
    return claim;
  }

  #kindOf(name: string): Kind {
    if (this.#session !== this.#calls.session) {
      this.#session = this.#calls.session;
      this.#kinds.clear();
    }
    const prefix = name.slice(0, name.indexOf(":") + 1);
    let kind = this.#kinds.get(prefix);
    if (!kind) this.#kinds.set(prefix, (kind = { names: new Set(), turnedAway: false }));
    return kind;
  }

  #forget(kind: Kind, name: string): void {
    kind.names.delete(name);
    if (!kind.turnedAway || kind.names.size > this.#limit / 2) return;
    kind.turnedAway = false;
    this.#onRoom();
  }
}
