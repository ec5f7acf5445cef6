import { expect, onTestFinished, test, vi } from "vitest";
import { logger } from "../../src/cli/output.ts";
import { outboxLane } from "../../src/delivery/delivery.ts";
import { openApprovals } from "../../src/operator/pending.ts";
import { LineStream } from "../../src/server/line-stream.ts";
import { many, operated } from "./support.ts";

const entry = (id: string, message: object) => ({ type: "message", id, timestamp: "2027-01-01T00:00:00Z", message });

test("status counts no lane of steps", async () => {
  const { operator, store } = await operated();
  await store.commit({ enqueue: [{ lane: "steps:job", id: "1", body: { role: "toolResult" } }] });
  expect(await operator.status()).toMatchObject({ queued: { messages: 0, replies: 0 }, stranded: [], faults: [] });
});

/** Notes the most calls of a store's method that are under way at once. */
function watchCalls(store, method: string) {
  const [call, calls] = [store[method].bind(store), { now: 0, most: 0 }];
  store[method] = (name: string) => {
    calls.most = Math.max(calls.most, ++calls.now);
    return call(name).finally(() => calls.now--);
  };
  return calls;
}

test("status reads a backlog's lanes in batches, not one by one", async () => {
  const { operator, store } = await operated();
  const lanes = many(250, (index) =>
    outboxLane({ to: { channel: "slack", accountId: "default", chatId: `${index}` } }),
  );
  await store.commit({ enqueue: lanes.map((lane) => ({ lane, id: "1", body: {} })) });
  const calls = watchCalls(store, "queue");
  expect(await operator.status()).toMatchObject({ queued: { replies: 250 }, stranded: [{ replies: 250 }] });
  expect(calls.most).toBe(100);
});

test("many open approvals do not put all their reads ahead of a turn's", async () => {
  const { services, store, clock } = await operated();
  const value = { askedAt: clock.now(), cause: { key: "gone" } };
  await store.commit({ records: many(250, String).map((id) => ({ table: "approvals", id, value: { ...value, id } })) });
  const calls = watchCalls(store, "row");
  expect(await openApprovals(services)).toEqual({ items: [], total: 0 });
  expect(calls.most).toBe(100);
});

test("the operator's views of a transcript with tools show what was said, and no thinking", async () => {
  const { operator, store, seed } = await operated();
  await seed(["main"]);
  const file = { type: "file", fileId: "ab", name: "map.png", mimeType: "image/png", bytes: 3 };
  const thinking = { type: "thinking", thinking: "hidden" };
  const append = [
    entry("1", { role: "user", content: [{ type: "text", text: "Where?" }, file] }),
    entry("2", { role: "assistant", content: [thinking, { type: "toolCall", id: "c", name: "find", arguments: {} }] }),
    entry("3", { role: "toolResult", toolCallId: "c", toolName: "find", content: [{ type: "text", text: "42" }] }),
    entry("4", { role: "assistant", content: [thinking, { type: "text", text: "Here." }] }),
  ];
  await store.commit({ transcripts: [{ name: "main.jsonl", append }] });
  const [session, exported] = await Promise.all([operator.session({ key: "main" }), operator.export({ key: "main" })]);
  expect(session.transcript.messages).toMatchObject([{ text: expect.stringContaining("Where?") }, { text: "Here." }]);
  expect(exported.markdown).toContain("Here.");
  expect(JSON.stringify([session, exported])).not.toContain("hidden");
});

test("a very large transcript is exported in parts, with each message once", async () => {
  const { operator, store, seed } = await operated();
  await seed(["main"]);
  const filler = "x".repeat(6_000_000);
  const append = ["1", "2", "3", "4", "5"].map((id) => entry(id, { role: "user", content: `<${id}>${filler}` }));
  await store.commit({ transcripts: [{ name: "main.jsonl", append }] });
  await expect(operator.export({ key: "main" })).rejects.toThrow("too large");
  const first = await operator.export({ key: "main", skip: 0 });
  const last = await operator.export({ key: "main", skip: first.next });
  expect([first, last].map(({ markdown }) => markdown.match(/<\d>/g).join(""))).toEqual(["<1><2><3>", "<4><5>"]);
  expect(last.next).toBeUndefined();
});

test("a viewer that does not read is dropped by the bytes that wait for it", () => {
  const stream = new LineStream<string>();
  for (let line = 0; line < 20; line++) stream.write("x".repeat(1_000_000));
  expect(stream.ended.aborted).toBe(true);
});

test("text from a chat cannot add an entry to the log", () => {
  const written = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => written.mockRestore());
  logger.warn("A turn failed: hello\nhawser: error: The disk is full.");
  expect(written.mock.calls.join().match(/^hawser:/gm)).toHaveLength(1);
});
