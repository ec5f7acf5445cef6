import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { Directory } from "../../src/identity/directory.ts";
import { traceOf } from "../../src/identity/key-parts.ts";
import { sessionKey } from "../../src/identity/keys.ts";
import { listSessions } from "../../src/operator/listing.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { CallQueue } from "../../src/store/postgres/call-queue.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { chat, FakeClock } from "../../src/testing/index.ts";
import { all, range } from "../support/lists.ts";
import { newDatabase, opened, serverUrl } from "./support.ts";

const NAMES = ["José Araújo", "陳美玲", "ＡＮＮ Smith", "ЮЛИЯ", "김민수", "50%_off\u0000"];
const clock = new FakeClock();
const sessions = range(3000).map((n) => ({
  key: `agent:main:telegram:direct:${500_000 + n}`,
  patch: {
    sessionId: `s${n}`,
    updatedAt: clock.now() - ((n * 7919) % 1000) * MINUTE,
    origin: { label: NAMES[n % NAMES.length], from: `telegram:${500_000 + n}` },
  },
}));

/** How many rows the database sends in lists while `work` runs. */
async function rowsFetched(work: () => Promise<unknown>) {
  const calls = vi.spyOn(CallQueue.prototype, "call");
  await work();
  const answers = await Promise.all(calls.mock.results.map(({ value }) => value));
  calls.mockRestore();
  return answers.flatMap((answer) => answer?.items ?? []).filter((item) => item?.[1]?.sessionId).length;
}

async function lister(store) {
  await opened(store, clock);
  const linked = { key: "agent:main:direct:eve", patch: { sessionId: "eve", updatedAt: 1 } };
  await store.commit({ sessions: [...sessions, linked] });
  const config = parseConfig({ session: { identityLinks: { eve: ["telegram:1", "discord:424242"] } } });
  const services = { config, store, clock, directory: new Directory(config, store) };
  return async (query) => ({ ...(await listSessions(services, query)), path: "" });
}

describe.skipIf(!serverUrl)("on PostgreSQL", () => {
  test("a list is the same as from memory, and a page or a search fetches few rows", async () => {
    const [list, expected] = [await lister(postgresStore({ url: await newDatabase() })), await lister(memoryStore())];
    const searches = ["jose", "ARAÚ 5007", "美", "ann", "юлия", "민수", "%_OFF", "discord:4242", "nobody"];
    const queries = [
      ...[0, 1, 50, undefined].flatMap((limit) => [0, 49, 2990, 4000].map((offset) => ({ limit, offset }))),
      { activeMinutes: 60, limit: 1 },
      { activeMinutes: 60 },
      ...searches.map((search) => ({ search, limit: 20 })),
    ];
    for (const query of queries) expect(await list(query), JSON.stringify(query)).toEqual(await expected(query));

    expect(await rowsFetched(() => list({}))).toBe(3001);
    expect(await rowsFetched(() => list({ limit: 10 }))).toBeLessThan(300);
    expect(await rowsFetched(() => list({ search: "500777" }))).toBe(1);
  });

  test("a key is found by its id's trace and by its own text, however the id is escaped", async () => {
    const store = await opened(postgresStore({ url: await newDatabase() }));
    for (const id of ["UpperCase", "direct", "Zoë@chat.example:5", "+55 11 9", "-1001", "陳", "7"]) {
      const key = sessionKey(parseConfig({}), {
        channel: "xmpp",
        accountId: "default",
        chatType: "direct",
        peerId: id,
        chatId: id,
      });
      await store.commit({ sessions: [{ key, patch: { sessionId: "s", updatedAt: 1 } }] });
      for (const text of [traceOf(id), key])
        expect((await all(store.rows([text]))).flat().map(([found]) => found)).toContain(key);
    }
  });

  test("linking and forgetting fetch nobody else's row", async () => {
    const store = postgresStore({ url: await newDatabase() });
    const { alice, gateway } = await chat({}, { store, clock });
    onTestFinished(() => gateway.close());
    await store.commit({ sessions });
    const [phone, desk] = [alice.on("telegram"), alice.on("discord")];
    await phone.says("Remember the zeppelin.");
    const linking = async () => {
      await desk.says(/\/link \w{8}\b/.exec(await phone.says("/link"))![0]);
      await phone.says("/link confirm");
      expect(await desk.says("/link confirm")).toContain("Linked");
    };
    expect(await rowsFetched(linking)).toBeLessThan(5);
    expect(await desk.says("/search zeppelin")).toContain("Remember");
    expect(await rowsFetched(() => gateway.forget("telegram:alice"))).toBeLessThan(5);
  });
});
