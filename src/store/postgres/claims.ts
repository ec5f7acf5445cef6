import type { Claim } from "../port.ts";
import type { CallQueue } from "./call-queue.ts";

// This limit holds until the server has told its own. It is the default lock table, shared by eight gateways.
const FIRST_LIMIT = 200;

/** The last quarter of a limit is kept for the groups that hold fewer claims than this. */
const FEW_CLAIMS = 8;

interface Kind {
  /** Held or being asked for. The server would grant a session the same lock twice. */
  names: Set<string>;
  /** How many of the names each group has. */
  groupSizes: Map<string, number>;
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
    const group = groupOf(name);
    const groupSize = kind.groupSizes.get(group) ?? 0;
    if (kind.names.size >= (groupSize < FEW_CLAIMS ? this.#limit : this.#limit * 0.75)) {
      kind.turnedAway = true;
      return undefined;
    }

    kind.names.add(name);
    kind.groupSizes.set(group, groupSize + 1);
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
    if (!kind) this.#kinds.set(prefix, (kind = { names: new Set(), groupSizes: new Map(), turnedAway: false }));
    return kind;
  }

  #forget(kind: Kind, name: string): void {
    kind.names.delete(name);
    const group = groupOf(name);
    const groupSize = kind.groupSizes.get(group)! - 1;
    if (groupSize > 0) kind.groupSizes.set(group, groupSize);
    else kind.groupSizes.delete(group);
    if (!kind.turnedAway || kind.names.size > this.#limit / 2) return;
    kind.turnedAway = false;
    this.#onRoom();
  }
}

/**
 * The lanes that can all be stuck for one reason: the chats of a bot whose platform is down, or the threads of a room
 * that someone floods. They must leave claims for the others.
 */
function groupOf(name: string): string {
  return name.startsWith("out:") ? name.split(":", 3).join(":") : name.replace(/:(thread|topic):.*/s, "");
}
