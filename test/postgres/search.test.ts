import { describe, expect, test } from "vitest";
import { find } from "../../src/search/find.ts";
import { spellingOf } from "../../src/search/spellings.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { range } from "../support/lists.ts";
import { eventually } from "../support/waiting.ts";
import { entry, newDatabase, opened, serverUrl, sql } from "./support.ts";

const ARCHIVE = "a.jsonl.reset.2030-01-01T00-00-00.000Z";

async function withSession(said: string[]) {
  const url = await newDatabase();
  const clock = new FakeClock();
  const store = await opened(postgresStore({ url }), clock);
  const append = [...said, ...range(20).map(String)].map((text, index) => entry(`e${index}`, text));
  await store.commit({ transcripts: [{ name: "a.jsonl", append }] });
  async function sieved() {
    await clock.advance("5s");
    await eventually(async () =>
      expect(await sql(url, "select from hawser.transcripts where sieve is null")).toEqual([]),
    );
  }
  const finds = async (name: string, query: string) => (await find(store, [name], query, 1)).length > 0;
  return { url, store, sieved, finds };
}

describe.skipIf(!serverUrl)("a transcript's sieve", () => {
  test("is made when its session ends, and lets every spelling through", async () => {
    const { store, sieved, finds } = await withSession([
      "a DEVOLUÇÃO",
      "cafe\u0301 ＡＢ１２",
      "我想申請退款📦",
      "ΟΔΌΣ",
    ]);
    await store.commit({ transcripts: [{ name: "a.jsonl", renameTo: ARCHIVE }] });
    await sieved();
    for (const query of ["devolucao", "volu", "ç", "café", "ab12", "款", "申請退款", "📦", "οδος ab1"])
      expect(await finds(ARCHIVE, query), query).toBe(true);
    // Each entry holds this word as a JSON key, so only the sieve can rule it out.
    expect(await store.sift!([ARCHIVE], [spellingOf("timestamp")])).toEqual([]);
    expect(store.told.log).toEqual([]);
  });

  test("is made after a search if there is none, and hides nothing that is said later", async () => {
    const { store, sieved, finds } = await withSession(["zeppelin"]);
    expect(await finds("a.jsonl", "zeppelin")).toBe(true);
    await sieved();
    await store.commit({ transcripts: [{ name: "a.jsonl", append: [entry("late", "a refund")] }] });
    expect(await finds("a.jsonl", "refund zeppelin")).toBe(true);
  });
});
