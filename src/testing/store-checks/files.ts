import { deepStrictEqual as same } from "node:assert";
import { one } from "./samples.ts";
import type { Checks } from "./subject.ts";

const ARCHIVED = ".reset.2026-05-01T00-00-00.000Z";
const picture = Uint8Array.from({ length: 256 }, (_, byte) => byte);

/** The optional `Store.files`. */
export const FILE_CHECKS: Checks = {
  async "files are stored once, even before their transcript begins"(subject, { files }) {
    if (!files) return subject.lacks("files");
    const expected = { picture, empty: new Uint8Array(), large: Buffer.alloc(1_500_000, "bytes!\0").subarray(3) };
    const twice = [...Object.entries(expected), ...Object.entries(expected)];
    await Promise.all(twice.map(([id, bytes]) => files.put("a.jsonl", id, bytes)));
    await subject.lastingly(async () => {
      await subject.holdsFiles("a.jsonl", expected);
      await subject.holdsFiles("b.jsonl", {});
      await subject.holdsTranscripts({});
      same(await files.owners(), ["a.jsonl"]);
    });
  },

  async "files follow their transcript and go with it"(subject, { files }) {
    if (!files) return subject.lacks("files");
    const topic = "a-topic-42.jsonl";
    await files.put(topic, "picture", picture);
    await subject.commit({ transcripts: [{ name: topic, append: [one] }] });
    await subject.commit({ transcripts: [{ name: topic, renameTo: topic + ARCHIVED }] });
    await subject.lastingly(() => subject.holdsFiles(topic + ARCHIVED, { picture }));
    await subject.commit({ transcripts: [{ name: topic + ARCHIVED, renameTo: "a.jsonl" }] });
    await subject.lastingly(async () => {
      await subject.holdsFiles("a.jsonl", { picture });
      await subject.holdsFiles(topic + ARCHIVED, {});
    });
    await files.put("never-begun.jsonl", "picture", picture);
    await subject.commit({ transcripts: [{ name: "a.jsonl", renameTo: `a.jsonl${ARCHIVED}` }] });
    const names = [`a.jsonl${ARCHIVED}`, "never-begun.jsonl"];
    await subject.commit({ transcripts: names.map((name) => ({ name, erase: true })) });
    await subject.lastingly(async () => {
      for (const name of [...names, "a.jsonl"]) await subject.holdsFiles(name, {});
      same(await files.owners(), []);
    });
  },

  async "files outlast a refused erasure and that of another transcript"(subject, { files }) {
    if (!files) return subject.lacks("files");
    await files.put("a.jsonl", "picture", picture);
    await subject.commit({ transcripts: ["a.jsonl", `a.jsonl${ARCHIVED}`].map((name) => ({ name, append: [one] })) });
    await subject.commit(
      { sessions: [{ key: "k", expect: {} }], transcripts: [{ name: "a.jsonl", erase: true }] },
      "conflict",
    );
    await subject.commit({ transcripts: [{ name: `a.jsonl${ARCHIVED}`, erase: true }] });
    await subject.lastingly(() => subject.holdsFiles("a.jsonl", { picture }));
  },
};
