import { describe, expect, test, vi } from "vitest";
import { key, many, operated } from "./support.ts";

const enforcing = (limits = {}) => ({ session: { maintenance: { mode: "enforce", ...limits } } });

test("at the cap, finished cron rows go first, and the running session and the idle DM survive", async () => {
  const { operator, dm, seed, stored, waiting, release, clock } = await operated(enforcing({ maxEntries: 10 }));
  await dm("idle").says("hello");
  await dm("busy").sends("wait");
  await waiting;
  await clock.advance("1s");
  await seed(many(50, (index) => `cron:job${index}`));
  expect(await operator.cleanup()).toMatchObject({ beforeCount: 52, afterCount: 10, capped: 42, capUnmet: null });
  expect(await stored()).toEqual(expect.arrayContaining(["telegram:direct:busy", "telegram:direct:idle"]));
  release();
  await dm("busy").hears("re: wait");
});

test("1,500 old threads are kept, and the report says why the cap cannot be met", async () => {
  const { operator, seed, stored } = await operated(enforcing({ pruneAfter: "30d", maxEntries: 500 }));
  await seed(
    many(1500, (index) => `slack:channel:c1:thread:${index}`),
    60,
  );
  await seed(["slack:direct:u1"]);
  const report = await operator.cleanup();
  expect(report).toMatchObject({ afterCount: 1501, pruned: 0, capped: 0, kept: 1500 });
  expect(report.capUnmet).toMatch(/cap of 500 cannot be met.*threads.*1,500 rows.*DMs were spared/);
  expect(await stored()).toHaveLength(1501);
});

test("a dry run commits nothing, and foretells the real run", async () => {
  const { operator, seed, store } = await operated({ session: { maintenance: { maxEntries: 2 } } });
  await seed(["telegram:direct:old", "main"], 40);
  await seed(["hook:a", "telegram:direct:new"]);
  const commit = vi.spyOn(store, "commit");
  const dry = await operator.cleanup({ dryRun: true, enforce: true });
  expect(await operator.cleanup()).toMatchObject({ pruned: 0, capped: 0, planned: { pruned: 1, capped: 1 } });
  expect(commit).not.toHaveBeenCalled();
  expect(await operator.cleanup({ enforce: true })).toEqual({ ...dry, dryRun: false });
  expect((await store.transcripts()).filter((name) => name.includes(".deleted."))).toHaveLength(2);
});

test("--fix-dm-scope retires rows under warn, and removes nothing else", async () => {
  const { operator, seed, stored } = await operated({ session: { dmScope: "main" } });
  await seed(["telegram:direct:1"]);
  await seed(["cron:old"], 40);
  expect(await operator.cleanup({ fixDmScope: true })).toMatchObject({ dmScopeRetired: 1, pruned: 0, afterCount: 1 });
  expect(await stored()).toEqual(["cron:old"]);
});

test("rows that come into use after the plan is made stay, with their turns", async () => {
  const { operator, dm, seed, store, stored, waiting, release } = await operated(enforcing());
  await seed(["telegram:direct:answered", "telegram:direct:waiting", "telegram:direct:gone"], 40);
  const listTranscripts = store.transcripts.bind(store);
  // Cleanup lists the transcripts between planning and removing.
  vi.spyOn(store, "transcripts").mockImplementationOnce(async () => {
    await dm("answered").says("hello");
    await dm("waiting").sends("wait");
    await waiting;
    return listTranscripts();
  });
  expect(await operator.cleanup()).toMatchObject({ pruned: 1, skipped: 2 });
  release();
  await dm("waiting").hears("re: wait");
  expect(await stored()).toEqual(["telegram:direct:answered", "telegram:direct:waiting"]);
  expect(await dm("answered").says("again")).toBe("re: again (3)");
});

test("cleanup under traffic loses no turn", async () => {
  const { operator, dm, services } = await operated(enforcing({ maxEntries: 1 }));
  const people = many(30, (index) => `p${index}`).map((id) => dm(id));
  const texts = many(10, (index) => `m${index}.`);
  let isTalking = true;
  const talk = Promise.all(
    people.map(async (person) => {
      for (const text of texts) await person.asks(text);
    }),
  ).finally(() => (isTalking = false));
  let removed = 0;
  do removed += (await operator.cleanup()).capped;
  while (isTalking);
  await talk;
  await services.lanes.idle();
  expect(removed + (await operator.cleanup()).capped).toBeGreaterThanOrEqual(29);
  for (const person of people) expect(person.replies.map((reply) => reply.split(" ")[1])).toEqual(texts);
});

test("a transcript that two rows name is archived only with the last of them", async () => {
  const { operator, seed, store, clock } = await operated(enforcing({ resetArchiveRetention: false }));
  await seed(["cron:a:run:1", "cron:a:run:2"], 40, { sessionId: "shared" });
  await seed(["cron:a"], 0, { sessionId: "shared" });
  await operator.cleanup();
  expect(await store.transcripts()).toEqual(["shared.jsonl"]);
  clock.set("2031-01-01");
  await operator.cleanup();
  expect(await store.transcripts()).toEqual([expect.stringMatching(/^shared\.jsonl\.deleted\./)]);
});

describe("archives", () => {
  async function withOldAndNewArchive(config) {
    const world = await operated(config);
    const ann = world.dm("ann");
    await world.seed(["hook:gone"], 40);
    await world.operator.cleanup({ enforce: true });
    for (const text of ["first", "/new", "second"]) await ann.says(text);
    world.clock.set(world.clock.now() + 8 * 86_400_000);
    await ann.says("/new");
    return { ...world, ann };
  }

  test("go after their retention, and leave the list of earlier sessions", async () => {
    const { operator, store, ann } = await withOldAndNewArchive(enforcing({ resetArchiveRetention: "7d" }));
    expect((await operator.cleanup()).archivesErased).toBe(2);
    expect(await store.transcripts()).toHaveLength(2);
    expect(await store.archives(key("telegram:direct:ann"))).toMatchObject([{ preview: "second" }]);
    expect(await ann.says("/resume")).toContain("second");
  });

  test.each([
    ["under warn", { session: { maintenance: { resetArchiveRetention: "7d" } } }],
    ["with a retention of false", enforcing({ pruneAfter: "7d", resetArchiveRetention: false })],
    ["for pruneAfter by default", enforcing()],
  ])("stay %s", async (_, config) => {
    const { operator, store } = await withOldAndNewArchive(config);
    expect((await operator.cleanup()).archivesErased).toBe(0);
    expect(await store.transcripts()).toHaveLength(4);
  });
});

describe("a running gateway", () => {
  test("caps only at the high-water mark, and then down to the cap", async () => {
    const { seed, stored, clock, logs } = await operated(enforcing({ maxEntries: 100 }));
    await seed(many(124, (index) => `hook:h${index}`));
    await seed(["hook:stale"], 40);
    expect(await stored()).toHaveLength(125);
    await clock.advance("1m");
    await vi.waitFor(() => expect(logs).toEqual([expect.stringContaining("1 stale session, 0 over the cap")]));
    await seed(["hook:last"]);
    await clock.advance("1h");
    await vi.waitFor(async () => expect(await stored()).toHaveLength(100));
  });

  test("under warn removes nothing, and reports once a day, never at the start", async () => {
    const { seed, stored, clock, logs } = await operated();
    await seed(["hook:stale"], 40);
    await clock.advance("59m");
    expect(logs).toEqual([]);
    await clock.advance("23h");
    expect(logs).toEqual([expect.stringContaining("would remove 1 stale session")]);
    await clock.advance("3h");
    expect(logs).toHaveLength(2);
    expect(await stored()).toEqual(["hook:stale"]);
  });
});
