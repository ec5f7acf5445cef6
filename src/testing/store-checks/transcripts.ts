import { deepStrictEqual as same } from "node:assert";
import { spellingOf } from "../../search/spellings.ts";
import { one, range, said, three, two } from "./samples.ts";
import type { Checks } from "./subject.ts";

/** Appending, reading, renaming and erasing. */
export const TRANSCRIPT_CHECKS: Checks = {
  async "reads a long transcript in both orders, and can stop early"(subject, store) {
    const entries = range(700).map((id) => ({ ...said(id, "é😀".repeat(id === "350" ? 50_000 : 40)), more: [id] }));
    await subject.commit({ transcripts: [{ name: "a.jsonl", append: entries.slice(0, 600) }] });
    await subject.restart();
    await subject.commit({ transcripts: [{ name: "a.jsonl", append: entries.slice(600) }] });
    await subject.lastingly(async () => {
      for (let reads = 0; reads < 30; reads++) {
        for await (const entry of store.entries("a.jsonl", "newest-first")) {
          same(entry, entries.at(-1));
          break;
        }
      }
      await subject.holdsTranscripts({ "a.jsonl": entries });
    });
  },

  async "renames and erases transcripts, and ignores missing ones"(subject) {
    await subject.commit({ transcripts: ["a.jsonl", "b.jsonl", "c.jsonl"].map((name) => ({ name, append: [one] })) });
    await subject.restart();
    await subject.commit({
      transcripts: [
        { name: "a.jsonl", append: [two] },
        { name: "a.jsonl", renameTo: "a.jsonl.reset.1" },
        { name: "a.jsonl.reset.1", append: [three] },
        { name: "b.jsonl", erase: true },
        { name: "missing.jsonl", renameTo: "c.jsonl" },
        { name: "missing.jsonl", erase: true },
      ],
    });
    await subject.lastingly(() => subject.holdsTranscripts({ "a.jsonl.reset.1": [one, two, three], "c.jsonl": [one] }));
  },

  async "a transcript's name can be used again"(subject) {
    await subject.commit({ transcripts: ["a.jsonl", "b.jsonl", "c.jsonl"].map((name) => ({ name, append: [one] })) });
    await subject.restart();
    await subject.commit({ transcripts: [{ name: "c.jsonl", renameTo: "c.jsonl.reset.1" }] });
    await subject.commit({
      transcripts: [
        { name: "a.jsonl", renameTo: "a.jsonl.reset.1" },
        { name: "a.jsonl", append: [two] },
        { name: "b.jsonl", erase: true },
        { name: "b.jsonl", append: [three] },
        { name: "c.jsonl.reset.1", renameTo: "c.jsonl" },
        { name: "c.jsonl", append: [two] },
      ],
    });
    await subject.lastingly(() =>
      subject.holdsTranscripts({
        "a.jsonl.reset.1": [one],
        "a.jsonl": [two],
        "b.jsonl": [three],
        "c.jsonl": [one, two],
      }),
    );
  },

  async "renaming replaces what has the new name, and appending nothing creates a transcript"(subject) {
    await subject.commit({
      transcripts: [
        { name: "a.jsonl", append: [one] },
        { name: "b.jsonl", append: [two, three] },
        { name: "empty.jsonl", append: [] },
      ],
    });
    await subject.restart();
    await subject.commit({ transcripts: [{ name: "a.jsonl", renameTo: "b.jsonl" }] });
    await subject.lastingly(() => subject.holdsTranscripts({ "b.jsonl": [one], "empty.jsonl": [] }));
  },

  async "sift keeps, in order, the transcripts that hold all the words"(subject, store) {
    if (!store.sift) return subject.lacks("sift");
    const texts = { "b.jsonl": ["a DEVOLUÇÃO", "我想退款"], "none.jsonl": ["hello"], "a.jsonl": ["退款: devolucao?"] };
    await subject.commit({
      transcripts: Object.entries(texts).map(([name, lines]) => ({ name, append: lines.map((line) => said(line)) })),
    });
    await subject.lastingly(async () => {
      const kept = await store.sift!(Object.keys(texts), ["devolução", "退款"].map(spellingOf));
      same(
        kept.filter((name) => name !== "none.jsonl"),
        ["b.jsonl", "a.jsonl"],
      );
    });
  },

  async "leaves out no transcript that holds a text"(subject, store) {
    if (!store.holding) return subject.lacks("holding");
    const transcripts = range(300).map((name) => ({ name, append: [one, said("2", `k:${name}:`)] }));
    await subject.commit({ transcripts });
    const names = transcripts.map(({ name }) => name);
    const wanted = [names[1]!, names[299]!];
    const texts = wanted.map((name) => `k:${name}:`);
    await subject.lastingly(async () => {
      const found = await store.holding!([...names, "missing"], texts);
      same(
        found.filter((name) => wanted.includes(name)),
        wanted,
      );
    });
  },
};
