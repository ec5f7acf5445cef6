import { expect, onTestFinished, test, vi } from "vitest";
import { chat } from "../../src/testing/index.ts";
import { range } from "../support/lists.ts";
import { REAL_STORES } from "../support/stores.ts";

const archive = (id: string, ...keys: string[]) => ({
  name: `${id}.jsonl.deleted.2030-01-01T00-00-00.000Z`,
  append: keys.map((key, index) => ({
    ...(index === 0 ? { type: "session" } : { type: "custom", customType: "hawser.moved" }),
    id: `e${index}`,
    timestamp: "",
    sessionKey: `agent:main:${key}`,
  })),
});

test.each(REAL_STORES)("on $name, a delete parses no archive that never names its key", async ({ makeStore }) => {
  const store = makeStore();
  const { gateway } = await chat({}, { store });
  onTestFinished(() => gateway.close());
  const mine = 'telegram:direct:zoë"x';
  const kept = [archive("moved-out", mine, "direct:eve"), ...range(450).map((n) => archive(`o${n}`, `direct:${n}`))];
  await store.commit({ transcripts: [...kept, archive("own", mine), archive("moved-in", "direct:eve", mine)] });
  const entries = vi.spyOn(store, "entries");
  expect((await gateway.sessions.delete(mine)).transcriptsErased).toBe(2);
  expect(entries.mock.calls.filter(([name]) => /^o\d/.test(name))).toEqual([]);
  expect((await store.transcripts()).sort()).toEqual(kept.map(({ name }) => name).sort());
});
