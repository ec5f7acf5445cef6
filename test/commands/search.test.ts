import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { link, startChat } from "../support/dialogue.ts";
import { REAL_STORES } from "../support/stores.ts";

const quiet = { agent: () => "ok" };

describe.each(REAL_STORES)("on $name", ({ makeStore }) => {
  test("finds words in any script, whatever their case, accents or width", async () => {
    const cases = [
      ["Quero a DEVOLUÇÃO do pedido", "devolucao"],
      ["o voo para Sao Paulo", "SÃO paulo"],
      ["un cafe\u0301 noir", "café"],
      ["我想申請退款，訂單在里斯本", "退款"],
      ["明天的会议改到上海举行", "上海会议"],
      ["Привет из Москвы", "москвы"],
      ["ΟΔΌΣ Ερμού", "οδος"],
      ["訂單ＡＢ１２３已出貨", "ab123"],
      ["مرحبا بالعالم", "بالعالم"],
      ["ฉันต้องการคืนเงิน", "คืนเงิน"],
      ['he said "c++ (a.k.a. [x^2])" \\ twice', '"c++" x^2'],
      ["a parcel 📦 came", "📦"],
    ];
    const chat = await startChat({}, { ...quiet, store: makeStore() });
    const alice = chat.alice.on("telegram");
    for (const [said] of cases) for (const text of [said, "/new"]) await alice.says(text);
    for (const isRestarted of [false, true]) {
      if (isRestarted) await chat.restart();
      for (const [said, query] of cases) {
        const reply = await alice.says(`/search ${query}`);
        expect(reply.split("\n").slice(1), query).toEqual([said, "", expect.stringContaining("/resume")]);
      }
    }
    for (const query of ["assistant", "timestamp", ".*", "a.c", "devolucao москвы", "?"])
      expect(await alice.says(`/search ${query}`), query).toContain("in none of your sessions");
  });

  test("finds a word wherever it lies in a long transcript", async () => {
    const chat = await startChat({}, { ...quiet, store: makeStore() });
    const alice = chat.alice.on("telegram");
    for (let part = 0; part < 7; part++) await alice.says(`${"é ".repeat(30_000)}needle${part} hay`);
    await chat.restart();
    for (let part = 0; part < 7; part++)
      expect(await alice.says(`/search needle${part}`)).toMatch(new RegExp(`^In this session\n….*needle${part} hay$`));
  });
});

test("a button resumes the session that it was made for, after the list has moved", async () => {
  const chat = await startChat({}, quiet);
  const alice = chat.alice.on("telegram");
  for (const text of ["about Lisbon", "the hotel is Tejo", "/new", "/search tejo lisbon"]) await alice.says(text);
  for (const text of ["about taxes", "/new", "about cats"]) await alice.says(text);
  expect(await alice.presses("1. about Lisbon")).toBe("Resumed: about Lisbon");
  expect(await alice.presses("1. about Lisbon")).toBe("We are already in that session.");
});

test("reaches the oldest of 500 sessions, and shows the five latest that match", async () => {
  const alice = (await startChat({}, quiet)).alice.on("telegram");
  for (let day = 0; day < 500; day++) await alice.says(`/new day ${day === 0 ? "zeppelin" : day}`);
  expect(await alice.says("/search zeppelin")).toContain("499. day zeppelin");
  expect((await alice.says("/search day")).match(/^day \d+$|Older sessions/gm)).toEqual([
    ...[499, 498, 497, 496, 495].map((day) => `day ${day}`),
    "Older sessions",
  ]);
});

test.each([undefined, "main", "per-peer", "per-channel-peer", "per-account-channel-peer"] as const)(
  "under dmScope %s, nobody is shown another person's words",
  async (dmScope) => {
    const actions = ["say", "say", "say", "sayInRoom", "/new", "/resume", "/unlink", "link", "search", "searchInRoom"];
    const step = fc.record({
      name: fc.constantFrom("alice", "bob", "carol"),
      channel: fc.constantFrom("telegram", "discord"),
      action: fc.constantFrom(...actions),
    });
    let ownHits = 0;
    const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 40 }), async (steps) => {
      const config = {
        owner: ["telegram:alice"],
        session: { dmScope },
        channels: { telegram: { groupPolicy: "open" } },
      };
      const chat = await startChat(config, { agent: ({ text }) => `about ${text}` });
      for (const { name, channel, action } of steps) {
        const person = chat.person(name);
        const [dm, room] = [person.on(channel), person.on("telegram").in("-1")];
        if (action === "say" || action === "sayInRoom") await (action === "say" ? dm : room).says(`secret of-${name}`);
        else if (action === "link") await link(person.on("telegram"), person.on("discord"));
        else if (action.startsWith("/")) await dm.says(action);
        else {
          const shown = (await (action === "search" ? dm : room).says("/search secret")).match(/of-\w+/g) ?? [];
          expect(shown.filter((word) => action !== "search" || word !== `of-${name}`)).toEqual([]);
          ownHits += shown.length;
        }
      }
      await chat.gateway.close({ drainMs: 0 });
    });
    await fc.assert(property, { seed: 15, numRuns: 20 });
    expect(ownHits > 20).toBe(dmScope !== "main");
  },
);
