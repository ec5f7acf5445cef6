import { deepStrictEqual as same, ok } from "node:assert";
import { archive, range, row } from "./samples.ts";
import { all, type Checks } from "./subject.ts";

/** Rows, and the lists of earlier sessions. */
export const ROW_CHECKS: Checks = {
  async "a patch creates a row, sets and removes fields, and leaves the others"(subject, store) {
    const unknown = { skills: { list: [1, null], none: null } };
    await subject.commit({ sessions: [{ key: "k", patch: { ...row, ...unknown, label: "x", model: null } }] });
    await subject.commit({ sessions: [{ key: "k", patch: { cliSessionIds: { a: "1" }, totalTokens: 0 } }] });
    const earlier = await store.row("k");
    await subject.commit({
      sessions: [{ key: "k", patch: { label: null, sessionId: undefined, cliSessionIds: { b: "2" } } }],
    });
    same(earlier?.label, "x");
    await subject.lastingly(async () => {
      same(await store.row("k"), { ...row, ...unknown, totalTokens: 0, cliSessionIds: { b: "2" } });
    });
  },

  async "remove comes before patch, and each list applies in order"(subject, store) {
    await subject.commit({ sessions: ["k", "K", "gone"].map((key) => ({ key, patch: { ...row, label: key } })) });
    await subject.commit({
      sessions: [
        { key: "k", remove: true, patch: row },
        { key: "k", patch: { updatedAt: 2 } },
        { key: "gone", patch: { updatedAt: 2 } },
        { key: "gone", remove: true },
        { key: "never", remove: true },
      ],
      records: [1, 2].map((value) => ({ table: "t", id: "r", value })),
    });
    await subject.lastingly(async () => {
      const rows = Object.fromEntries((await all(store.rows())).flat());
      same(rows, { k: { ...row, updatedAt: 2 }, K: { ...row, label: "K" } });
      same(store.records("t").get("r"), 2);
    });
  },

  async "expect compares a row's fields"(subject) {
    await subject.commit({ sessions: [{ key: "k", expect: {} }] }, "conflict");
    await subject.commit({ sessions: [{ key: "k", expect: { lastEntryId: null } }] }, "conflict");
    await subject.commit({ sessions: [{ key: "k", expect: null, patch: row }] });
    for (const expect of [null, { sessionId: "s2" }, { ...row, updatedAt: 2 }, { lastEntryId: "e" }]) {
      await subject.commit({ sessions: [{ key: "k", expect }] }, "conflict");
    }
    await subject.commit({
      sessions: [{ key: "k", expect: { ...row, lastEntryId: null }, patch: { lastEntryId: "e" } }],
    });
    await subject.commit({ sessions: [{ key: "k", expect: { lastEntryId: null } }] }, "conflict");
    await subject.commit({ sessions: [{ key: "k", expect: { lastEntryId: "e", sessionId: undefined } }] });
  },

  async "archives are replaced whole and do not depend on the row"(subject, store) {
    await subject.commit({ sessions: ["k", "none"].map((key) => ({ key, archives: [archive("a")] })) });
    same(await store.row("k"), undefined);
    await subject.commit({ sessions: [{ key: "k", patch: row, archives: [archive("c"), archive("b")] }] });
    await subject.commit({ sessions: [{ key: "k", remove: true }] });
    await subject.commit({ sessions: [{ key: "none", archives: [] }] });
    await subject.lastingly(async () => {
      same(await store.archives("k"), [archive("c"), archive("b")]);
      same(await store.archivedKeys(), ["k"]);
    });
  },

  async "lists every row, and lets the event loop turn between batches"(subject, store) {
    const keys = range(2500);
    await subject.commit({ sessions: keys.map((key) => ({ key, patch: row })) });
    const listed = [];
    let turned = true;
    for await (const batch of store.rows()) {
      ok(turned, "two batches came in one turn of the event loop");
      turned = false;
      setImmediate(() => (turned = true));
      listed.push(...batch.map(([key]) => key));
    }
    same(listed.sort(), keys.sort());
  },

  async "leaves out no row whose key or sender mentions a text"(subject, store) {
    const senders = { "k:Ünal7": "a:1", bySender: "slack:U0ABC", byScript: "mail:ΟΔΥΣ小明", other: "a:2" };
    const sessions = Object.entries(senders).map(([key, from]) => ({ key, patch: { ...row, origin: { from } } }));
    await subject.commit({ sessions: [...sessions, { key: "k:bare", patch: row }] });
    const wanted = { ünal7: "k:Ünal7", "slack:u0abc": "bySender", ΟΔΥΣ: "byScript", 小明: "byScript", bare: "k:bare" };
    for (const [text, key] of Object.entries(wanted)) {
      const found = (await all(store.rows(["nobody", text], "in-ids"))).flat();
      ok(new Map(found).has(key), `"${text}" did not find ${key}`);
    }
  },

  async "names the archives of every list"(subject, store) {
    if (!store.listedArchives) return subject.lacks("listedArchives");
    const sessions = range(300).map((key) => ({ key, archives: [archive(`${key}a`), archive(`${key}b`)] }));
    await subject.commit({ sessions });
    await subject.commit({ sessions: [{ key: sessions.pop()!.key, archives: [] }] });
    const names = sessions.flatMap(({ archives }) => archives.map(({ transcript }) => transcript));
    same((await store.listedArchives()).toSorted(), names.toSorted());
  },

  async "leaves out no row that mentions a text"(subject, store) {
    const sessions = range(300).map((key, index) => ({
      key,
      patch: { ...row, origin: { label: index === 7 ? "José" : "Ann" } },
    }));
    await subject.commit({ sessions });
    const mentioning = (await all(store.rows(["JOSE", "nobody"]))).flat();
    ok(mentioning.some(([key]) => key === sessions[7]!.key));
  },

  async "leaves out none of the latest rows"(subject, store) {
    if (!store.latestRows) return subject.lacks("latestRows");
    const sessions = range(300).map((key, index) => ({ key, patch: { ...row, updatedAt: Math.floor(index / 2) } }));
    await subject.commit({ sessions });
    const { rows, total } = await store.latestRows(3, 100);
    same(total, 100);
    same(rows.filter(([, { updatedAt }]) => updatedAt < 100 || updatedAt >= 148).length, 4);
  },
};
