import { expect, it, vi } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { forgetNotes, StoredNotes } from "../../src/channel/notes.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";

async function setUp() {
  const [store, clock] = [memoryStore(), new FakeClock()];
  const opened = store.open({ clock, log: console, laneChanged() {}, recordsChanged() {} });
  const notesOf = (accountId = "default") => new StoredNotes({ store, clock }, { channel: "acme", accountId }, opened);
  return { store, clock, notesOf, keys: () => [...store.records("notes:acme:default").keys()] };
}

it("keeps each bot's notes apart, and loses none of many changes at once", async () => {
  const { notesOf } = await setUp();
  await Promise.all(Array.from({ length: 20 }, () => notesOf().update("count", (count: any = 0) => count + 1)));
  expect([await notesOf().get("count"), await notesOf("other").get("count")]).toEqual([20, undefined]);
});

it("writes an unchanged note only to renew it, and removes what has expired", async () => {
  const { store, clock, notesOf, keys } = await setUp();
  const notes = notesOf();
  const commit = vi.spyOn(store, "commit");
  await notes.update("brief", () => 1, DAY);
  for (let time = 0; time < 3; time++) await notes.update("renewed", () => ({ a: 1, b: undefined }), 2 * DAY);
  expect(commit).toHaveBeenCalledTimes(2);
  await clock.advance(DAY);
  expect(await notes.get("brief")).toBeUndefined();
  await notes.update("renewed", (same) => same, 2 * DAY);
  await clock.advance(1.5 * DAY);
  expect([keys(), await notes.get("renewed")]).toEqual([["renewed"], { a: 1 }]);
});

it("forgets the notes that name a person, and no others", async () => {
  const { store, notesOf, keys } = await setUp();
  const notes = { "route:+100": 1, alias: { user: "+100" }, "route:+1001": 1 };
  for (const [key, value] of Object.entries(notes)) await notesOf().update(key, () => value);
  await store.commit({ records: forgetNotes(store, { channel: "acme", peerId: "+100" }) });
  expect(keys()).toEqual(["route:+1001"]);
});
