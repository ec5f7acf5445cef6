import type { GatewayTurn } from "./agent.ts";

const NAMES = ["messages", "modelMessages", "signal"] as const;
const READ = Symbol("readLazyMember");

export type LazyMembers = Pick<GatewayTurn, (typeof NAMES)[number]>;

type Holder = { [READ](name: keyof LazyMembers): unknown };

// Every turn shares these functions. Getters in an object literal would keep each turn alive until a full collection.
const ACCESSORS = NAMES.map((name) => {
  const accessor: PropertyDescriptor & ThisType<Holder> = {
    enumerable: true,
    configurable: true,
    get() {
      return this[READ](name);
    },
    set(value: unknown) {
      Object.defineProperty(this, name, { value, writable: true });
    },
  };
  return { name, accessor };
});

/** Adds the members of a turn that are made only if an agent reads them. They are its own, so `{ ...turn }` copies them. */
export function withLazyMembers(turn: Omit<GatewayTurn, keyof LazyMembers>, source: LazyMembers): GatewayTurn {
  (turn as GatewayTurn & Holder)[READ] = (name) => source[name];
  for (const { name, accessor } of ACCESSORS) Object.defineProperty(turn, name, accessor);
  return turn as GatewayTurn;
}
