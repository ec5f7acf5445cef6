import { scriptedModel } from "hawser/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Histories } from "../../src/store/histories.ts";
import { link, slowAgent, startChat, transcriptOf } from "../support/dialogue.ts";
import { faultsIn } from "../support/requests.ts";
import { REAL_STORES } from "../support/stores.ts";

/** Its summary names every question that it stands for. */
const summarising = ({ kind, text }) =>
  kind === "compact" ? `summary: ${text.match(/q\d+/g).join(" ")}` : `re: ${text}`;
const questionsIn = ({ turns }) => [...new Set(JSON.stringify(turns.at(-1).messages).match(/q\d+/g))];

describe.each(REAL_STORES)("on $name", ({ makeStore }) => {
  test("/undo branches the transcript and erases nothing", async () => {
    const chat = await startChat({}, { store: makeStore() });
    const alice = chat.alice.on("telegram");
    for (const text of ["q1", "q2"]) await alice.says(text);
    expect(await alice.says("/undo")).toBe('Took back "q2" and its answer.');
    await alice.says("q3");
    expect(questionsIn(chat)).toEqual(["q1", "q3"]);
    const [, , firstAnswer, undone, , marker, third] = await transcriptOf(chat);
    expect(undone.message.content[0].text).toBe("q2");
    expect([marker.parentId, third.parentId]).toEqual([firstAnswer.id, marker.id]);
    expect(await alice.says("/export")).not.toContain("q2");
    expect(await alice.says("/search q2")).toContain("in none of your sessions");
  });

  test("/undo and /retry hold across compaction, restarts, links and resuming", async () => {
    const actions = ["say", "say", "say", "/undo", "/undo", "/retry", "/compact", "restart", "link", "resume"];
    const property = fc.asyncProperty(
      fc.array(fc.constantFrom(...actions), { minLength: 15, maxLength: 25 }),
      async (steps) => {
        const chat = await startChat({}, { store: makeStore(), agent: summarising });
        let alice = chat.alice.on("telegram");
        const kept: string[] = [];
        // Stands for another gateway, which reads only what was added since it last looked.
        const otherGateway = new Histories(chat.store);
        for (const [index, action] of [...steps, "say"].entries()) {
          if (action === "restart") await chat.restart();
          else if (action === "link") await link(chat.alice.on("telegram"), (alice = chat.alice.on("discord")));
          else if (action === "resume")
            for (const text of kept.length > 0 ? ["/new", "/resume"] : []) await alice.says(text);
          else if (action === "say") await alice.says(kept[kept.push(`q${index}`) - 1]);
          else if (action === "/undo") expect(await alice.says(action)).toContain(kept.pop() ?? "no message");
          else if (action === "/retry")
            expect(await alice.says(action)).toContain(kept.length > 0 ? `re: ${kept.at(-1)}` : "no message");
          else await alice.says(action);
          if (action === "say" || (action === "/retry" && kept.length > 0)) expect(questionsIn(chat)).toEqual(kept);
          for await (const batch of chat.store.rows()) {
            for (const [, row] of batch) {
              const seen = JSON.stringify(await otherGateway.of(row)).match(/\bq\d+\b/g) ?? [];
              expect([...new Set(seen)].sort()).toEqual(kept.toSorted());
            }
          }
        }
        await chat.gateway.close({ drainMs: 0 });
      },
    );
    await fc.assert(property, { seed: 15, numRuns: 12 });
  });

  test("/forget asks first, then erases the person's sessions, links and language", async () => {
    const chat = await startChat({}, { store: makeStore() });
    const [alice, elsewhere, bob] = [chat.alice.on("telegram"), chat.alice.on("discord"), chat.bob.on("telegram")];
    await link(alice, elsewhere);
    await bob.says("bob stays");
    for (const text of ["my secret", "/new", "another secret", "/language pt"]) await alice.says(text);
    expect(await alice.says("/forget")).toContain("discord:alice e telegram:alice");
    expect(await alice.says("/search secret")).toContain("my secret");
    expect(await alice.presses("Apagar tudo")).toBe("Apaguei tudo das suas conversas privadas comigo.");
    expect(await chat.store.transcripts()).toHaveLength(1);
    expect(await elsewhere.says("/whoami")).toBe("You are discord:alice.");
    expect(await bob.says("/search stays")).toContain("bob stays");
  });
});

test("an old /forget button erases nothing that was said after its question", async () => {
  const alice = (await startChat()).alice.on("telegram");
  for (const text of ["/forget", "keep this"]) await alice.says(text);
  expect(await alice.presses("Erase everything")).toContain("I erased nothing");
  expect(await alice.says("/search keep")).toContain("keep this");
});

test("a summary that does not tell of the last exchange outlasts /undo", async () => {
  const chat = await startChat({}, { agent: summarising });
  for (const text of ["q1", "q2", "/compact", "/undo", "q3"]) await chat.alice.on("telegram").says(text);
  expect(
    chat.turns
      .at(-1)
      .messages.map(({ content }) => content)
      .join(),
  ).toMatch(/summary: q1[^]*q3$/);
  expect(questionsIn(chat)).toEqual(["q1", "q3"]);
});

describe("after a tool has acted", () => {
  async function shop(needsApproval = false) {
    const refunds = [];
    const refund = { inputSchema: z.object({}), needsApproval, execute: () => `refund no. ${refunds.push(1)}` };
    // It asks for the refund once in every turn, whatever it has been told.
    let calls = 0;
    const agent = scriptedModel(({ messages }) => {
      expect(faultsIn(messages)).toEqual([]);
      return calls++ % 2 === 0 ? { calls: [{ name: "refund" }] } : `Done: ${messages.at(-1).content[0].output.value}`;
    });
    const alice = (await startChat({}, { agent, tools: { refund } })).alice.on("telegram");
    await alice.says("refund me");
    return { alice, refunds };
  }

  test("/undo says so", async () => {
    expect(await (await shop()).alice.says("/undo")).toContain(
      "The tool refund had already run, and what it did is not undone.",
    );
  });

  test("/retry says so, and answers from the same result", async () => {
    const { alice, refunds } = await shop();
    expect(await alice.says("/retry")).toMatch(/^The tool refund had already run.*\nDone: refund no\. 1$/);
    expect(refunds).toHaveLength(1);
  });

  test("/undo withdraws a question that still waits, which has not acted", async () => {
    const { alice, refunds } = await shop(true);
    expect(await alice.says("/undo")).toBe('Took back "refund me" and its answer.');
    await alice.presses("Approve");
    expect(refunds).toEqual([]);
  });
});

test("/retry sends the question's file again, and a failed turn can be retried", async () => {
  const agent = scriptedModel([new Error("down"), "It says hello."]);
  const chat = await startChat({}, { agent });
  chat.channel("telegram").files.set("f", Buffer.from("hello from the file"));
  const attachments = [{ ref: "f", name: "a.txt", mimeType: "text/plain" }];
  expect(await chat.alice.on("telegram").says("read it", { attachments })).toContain("Sorry");
  expect(await chat.alice.on("telegram").says("/retry")).toBe("It says hello.");
  expect(agent.requests[1].messages).toEqual(agent.requests[0].messages);
  expect(JSON.stringify(agent.requests[1].messages)).toContain("hello from the file");
});

test("in a room they need the same rights as reading old history, and a retried question keeps its author", async () => {
  const chat = await startChat({ owner: ["telegram:alice"], channels: { telegram: { groupPolicy: "open" } } });
  const [alice, bob] = [chat.alice.on("telegram").in("-1"), chat.bob.on("telegram").in("-1")];
  await bob.says("q1");
  for (const text of ["/undo", "/retry"]) expect(await bob.says(text)).toBe(await bob.says("/sessions"));
  await alice.says("/retry");
  expect(chat.turns.at(-1).messages).toEqual([{ role: "user", content: "bob (telegram:bob): q1" }]);
});

test("a /retry that middleware refuses loses nothing, and one that it rewrites is rewritten once", async () => {
  let isOverQuota = false;
  const setUp = (gateway) =>
    gateway.use((ctx, next) => {
      if (ctx.command) return next();
      ctx.text = `[${ctx.text}]`;
      return isOverQuota ? ctx.reply("No more today.") : next();
    });
  const chat = await startChat({}, { setUp });
  const alice = chat.alice.on("telegram");
  for (const text of ["q1", "q2"]) await alice.says(text);
  isOverQuota = true;
  expect(await alice.says("/retry")).toBe("No more today.");
  isOverQuota = false;
  expect(await alice.says("/retry")).toBe("re: [q2]");
  expect(chat.turns.at(-1).messages.map(({ content }) => content)).toEqual(["[q1]", "re: [q1]", "[q2]"]);
});

test.each(["/stop", "a crash"])("a /retry that meets %s leaves its question in the history once", async (end) => {
  const slow = slowAgent();
  let turns = 0;
  const chat = await startChat({}, { agent: (turn) => (++turns === 3 ? slow.agent(turn) : "ok") });
  const alice = chat.alice.on("telegram");
  for (const text of ["q1", "slow q2"]) await alice.says(text);
  await alice.sends("/retry");
  await slow.started;
  await (end === "/stop" ? alice.says(end) : chat.restart());
  await chat.gateway.idle();
  await alice.says("q3");
  expect(JSON.stringify(chat.turns.at(-1).messages).match(/q\d/g)).toEqual(["q1", "q2", "q3"]);
});
