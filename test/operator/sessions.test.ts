import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { listSessions } from "../../src/operator/listing.ts";
import { key, many, operated } from "./support.ts";

test("any page equals that slice of the whole list, ties included", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.nat(5), { maxLength: 30 }),
    fc.nat(32),
    fc.nat(12),
    async (times, offset, limit) => {
      const rows = times.map((updatedAt, index) => [key(`k${100 + index}`), { sessionId: "s", updatedAt }]);
      const store = {
        rows: async function* () {
          yield rows.toReversed();
        },
      };
      const page = await listSessions({ store, clock: { now: () => 9 } }, { offset, limit });
      const expected = rows.toSorted(([, a], [, b]) => b.updatedAt - a.updatedAt).slice(offset, offset + limit);
      expect(page.sessions.map((session) => session.key)).toEqual(expected.map(([name]) => name));
      expect(page.hasMore).toBe(offset + limit < rows.length);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a list of many sessions reads the store once, and lets the event loop turn while it sorts", async () => {
  const rows = many(9000, (index) => key(`k${10_000 + index}`)).map((name, index) => [
    name,
    { sessionId: "s", updatedAt: (index * 7919) % 1300 },
  ]);
  const store = {
    rows: vi.fn(async function* () {
      yield rows.toReversed();
    }),
  };
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  const { sessions } = await listSessions({ store, clock: { now: () => 9 } }, { offset: 3, limit: 8500 });
  const expected = rows.toSorted(([, a], [, b]) => b.updatedAt - a.updatedAt).slice(3, 8503);
  expect(sessions.map((session) => session.key)).toEqual(expected.map(([name]) => name));
  expect([store.rows.mock.calls.length, hasTurned]).toEqual([1, true]);
});

test("a session shows its route, dock, next reset and earlier sessions", async () => {
  const session = { reset: { atHour: 4 }, identityLinks: { ann: ["telegram:1", "discord:2"] } };
  const { operator, dm } = await operated({ session });
  for (const text of ["first", "/new", "second", "/dock discord"]) await dm("1").says(text);
  expect(await operator.session({ key: "direct:ann" })).toMatchObject({
    route: "discord:2",
    dock: "discord:2",
    nextReset: { reason: "daily", at: Date.parse("2030-01-08T04:00Z") },
    context: { window: 128_000, estimated: true },
    earlier: [{ preview: "first" }],
    transcript: { messages: [{ role: "user", text: "second" }, { role: "assistant" }], next: null },
  });
});

test("a transcript is paged from its end, and messages that arrive meanwhile shift nothing", async () => {
  const { operator, dm } = await operated();
  for (const text of many(4, (index) => `m${index}`)) await dm("1").says(text);
  const pages = [];
  let before;
  do {
    const page = await operator.transcript({ key: "telegram:direct:1", limit: 3, before });
    pages.push(page.messages.map(({ text }) => text.replace(/ \(.*/, "")));
    before = page.next;
    await dm("1").says("later");
  } while (before);
  expect(pages).toEqual([
    ["re: m2", "m3", "re: m3"],
    ["m1", "re: m1", "m2"],
    ["m0", "re: m0"],
  ]);
});

test("an earlier session is read only through its own key", async () => {
  const { operator, dm } = await operated();
  for (const id of ["1", "2"]) await dm(id).says("hello");
  const { previousSessionId: sessionId } = await operator.reset({ key: "telegram:direct:1" });
  await expect(operator.export({ key: "telegram:direct:2", sessionId })).rejects.toMatchObject({ code: "not-found" });
});

test.each(["reset", "delete"] as const)("%s interrupts a running turn, and its chat is told", async (method) => {
  const { operator, dm, waiting, release } = await operated();
  const ann = dm("ann");
  await ann.sends("wait");
  await waiting;
  await operator[method]({ key: "telegram:direct:ann" });
  release();
  await ann.hears("cancelled by the operator");
  expect(await ann.says("hello")).toBe("re: hello (1)");
  expect(ann.replies).toHaveLength(2);
});

test("delete erases the archives that no list names, and never another key's", async () => {
  const { operator, store, seed } = await operated();
  const [mine, theirs] = [key("hook:mine"), key("hook:theirs")];
  await seed(["hook:mine"]);
  const name = (id) => `${id}.jsonl.reset.2030-01-01T00-00-00.000Z`;
  const archive = (id, began, movedTo?) => ({
    name: name(id),
    append: [
      { type: "session", id, timestamp: "", sessionKey: began },
      ...(movedTo ? [{ type: "custom", customType: "hawser.moved", id: "m", timestamp: "", sessionKey: movedTo }] : []),
    ],
  });
  await store.commit({
    transcripts: [
      archive("own", mine),
      archive("moved-in", theirs, mine),
      archive("moved-out", mine, theirs),
      archive("listed-by-them", mine),
      archive("other", theirs),
      archive("unknown", undefined),
    ],
    sessions: [
      {
        key: theirs,
        archives: [{ sessionId: "x", transcript: name("listed-by-them"), startedAt: 0, endedAt: 0, settings: {} }],
      },
    ],
  });
  expect((await operator.delete({ key: mine })).transcriptsErased).toBe(3);
  expect((await store.transcripts()).sort()).toEqual(["listed-by-them", "moved-out", "other", "unknown"].map(name));
});

test("delete erases what a cleanup left of a session", async () => {
  const { operator, store, dm, clock } = await operated({ session: { maintenance: { resetArchiveRetention: false } } });
  for (const text of ["first", "/new", "second"]) await dm("1").says(text);
  clock.set("2031-01-01");
  await operator.cleanup({ enforce: true });
  expect((await operator.delete({ key: "telegram:direct:1" })).transcriptsErased).toBe(2);
  expect([await store.transcripts(), await store.archivedKeys()]).toEqual([[], []]);
});

test("a call from outside is checked", async () => {
  const { operator } = await operated();
  await expect(operator.call("constructor", {})).rejects.toMatchObject({ code: "not-found" });
  await expect(operator.call("cleanup", { dryrun: true })).rejects.toThrow('Did you mean "dryRun"');
});

test("a limit of 0 lists nothing, however many sessions were written at one moment", async () => {
  const rows = many(7000, (index) => key(`k${index}`)).map((name, index) => [
    name,
    { sessionId: "s", updatedAt: index < 2000 ? 2 : 1 },
  ]);
  const store = {
    rows: async function* () {
      yield rows;
    },
  };
  const list = await listSessions({ store, clock: { now: () => 9 } }, { limit: 0 });
  expect([list.count, list.totalCount]).toEqual([0, 7000]);
});
