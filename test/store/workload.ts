import { memoryStore } from "../../src/store/memory.ts";
import type { Change, TranscriptChange } from "../../src/store/port.ts";
import type { Random } from "./fake-disk.ts";
import { dump, said, testHost } from "./support.ts";

export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  };
}

/** Changes over so few names that they keep colliding. Each leaves its own `once`, by which it can be told. */
export function randomChanges(random: Random, count: number, { guards = false } = {}): Change[] {
  const pick = <Item>(...items: Item[]) => items[Math.floor(random() * items.length)]!;
  const some = <Item>(make: () => Item) => Array.from({ length: pick(0, 1, 1, 2) }, make);
  const maybe = <Guard>(guard: Guard) => (guards && random() < 0.3 ? guard : undefined);
  const name = () => `${pick("a", "b", "c", "d", "e")}.jsonl`;
  const place = () => ({ lane: pick("x", "y"), id: pick("1", "2", "3") });
  return Array.from({ length: count }, (_, at) => ({
    once: { id: `m${maybe(at - 1) ?? at}`, at },
    atMost: maybe([{ lane: pick("x", "y"), items: pick(0, 1, 2) }]),
    sessions: some(() => ({
      key: pick("k", "l", "m"),
      expect: maybe(pick(null, { sessionId: "s" })),
      remove: random() < 0.2,
      patch: pick(
        undefined,
        { sessionId: pick("s", "t"), updatedAt: at },
        { sessionId: "s", updatedAt: 0, label: pick(null, `é${at}`) },
      ),
      archives: pick(undefined, [], [{ sessionId: "o", transcript: name(), startedAt: 0, endedAt: at, settings: {} }]),
    })),
    transcripts: some(() => {
      const append = { name: name(), append: [said(`e${at}`, "😀".repeat(pick(0, 3, 9)))] };
      const rename = { name: name(), renameTo: pick(name(), name(), `r${at}.jsonl`) };
      return pick<TranscriptChange>(append, append, append, append, rename, rename, { name: name(), erase: true });
    }),
    enqueue: some(() => ({ ...place(), body: at })),
    dequeue: some(place),
    records: some(() => ({ table: "t", id: pick("p", "q"), value: pick(null, 1, 2), expect: maybe(pick(null, 1)) })),
  }));
}

/** What a store shows before these changes and after each, by the memory store. */
export async function statesAlong(changes: Change[]) {
  const model = memoryStore();
  await model.open(testHost());
  const states = [await dump(model)];
  for (const change of changes) {
    await model.commit(change);
    states.push(await dump(model));
  }
  return states;
}

export async function turns(count: number) {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
}
