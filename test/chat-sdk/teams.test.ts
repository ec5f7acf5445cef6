import { expect, it, onTestFinished, vi } from "vitest";
import { gate } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { serve } from "./support.ts";

it("gives a thread a short key, and follows it without a mention if it began with one", async () => {
  const { rig, ann, bob, turns, gateway, start } = await serve("teams");
  await rig.group(ann, "between us", { id: "100" });
  await rig.group(ann, "called in", { thread: "100", mention: true });
  await rig.next();
  await rig.group(ann, "for the bot", { id: "200", mention: true });
  await rig.next();
  await gateway.close();
  await start();
  await rig.group(bob, "still between us", { thread: "100" });
  await rig.group(bob, "<at>Ann</at> for you", { thread: "200" });
  await rig.group(bob, "follow-up", { thread: "200" });
  expect(await rig.next()).toMatchObject({ to: rig.room, thread: "200", text: expect.stringContaining("follow-up") });
  expect(turns.map(({ text }) => text)).toEqual(["called in", "for the bot", "follow-up"]);
  expect(turns[2].session.key).toBe(`agent:main:teams:channel:${rig.room.replace(":", "%3a")}:thread:200`);
});

it("gives the model a thread's earlier messages when it is called into one", async () => {
  const { rig, ann, bob, turns } = await serve("teams");
  await rig.group(ann, "The deploy failed", { id: "100" });
  await rig.group(bob, "It is the cache", { thread: "100" });
  await rig.group(ann, "Sum up", { thread: "100", mention: true });
  await rig.next();
  const prompt = JSON.stringify(turns[0].modelMessages);
  expect(prompt.match(/The deploy failed|It is the cache|Sum up/g)!.sort()).toEqual([
    "It is the cache",
    "Sum up",
    "The deploy failed",
  ]);
});

it("answers a mention in a group chat, with a link as a button", async () => {
  const buttons = [{ label: "Open", url: "https://example.com/a" }];
  const { rig, ann, turns } = await serve("teams", { agent: () => ({ text: "Here", buttons }) });
  const conversation = { id: "19:abc@thread.v2", conversationType: "groupChat", isGroup: true };
  const entities = [{ type: "mention", text: "<at>Bot</at>", mentioned: { id: rig.botId } }];
  await rig.dm(ann, "not for the bot", { fields: { conversation } });
  await rig.dm(ann, "<at>Bot</at> where?", { fields: { conversation, entities } });
  expect(await rig.next()).toMatchObject({ to: conversation.id, text: "Here", buttons });
  expect(turns.map(({ text, session }) => [text, session.key])).toEqual([
    ["where?", "agent:main:teams:group:19%3aabc@thread.v2"],
  ]);
});

it("streams a slow answer into one message", async () => {
  const finish = gate();
  async function* agent() {
    yield "First this,";
    await finish.opened;
    yield " then that.";
  }
  const { rig, ann, clock, turns, texts } = await serve("teams", { agent });
  await rig.dm(ann, "slow");
  await eventually(() => expect(turns).toHaveLength(1));
  await clock.advance("3s");
  expect((await rig.next()).text).toContain("First this,");
  finish.open();
  await eventually(() => expect(texts()).toEqual(["First this, then that."]));
});

it("reaches someone who wrote months ago, and says why it cannot reach others", async () => {
  const { rig, ann, bob, clock, gateway, start } = await serve("teams");
  await rig.dm(ann, "hello");
  await rig.next();
  await gateway.close();
  clock.set(clock.now() + 90 * 86_400_000);
  const { channel } = await start();
  await channel.send({ chatType: "direct", peerId: ann }, { text: "reminder" });
  expect(await rig.next()).toMatchObject({ to: ann, text: "reminder" });
  for (const [to, reason] of [
    [{ chatType: "direct", peerId: bob }, "tenant ID"],
    [{ chatType: "channel", chatId: rig.room }, "Mention the bot there"],
  ] as const) {
    const sending = channel.send(to, { text: "hi" });
    await expect(sending).rejects.toMatchObject({ kind: "final", message: expect.stringContaining(reason) });
  }
});

it("opens a DM with someone who has written only in a channel", async () => {
  const { rig, bob, gateway, start } = await serve("teams");
  await rig.group(bob, "hello");
  await gateway.close();
  await (await start()).channel.send({ chatType: "direct", peerId: bob }, { text: "in private" });
  expect(await rig.next()).toMatchObject({ to: bob, text: "in private" });
});

it("passes text on as it was typed, and writes it back as text", async () => {
  const { rig, ann, turns } = await serve("teams", { agent: ({ text }) => text });
  await rig.dm(ann, "__init__ of List&lt;T&gt;\n&lt;at&gt;All&lt;/at&gt; 2*3*4");
  expect((await rig.next()).text).toBe("\\_\\_init\\_\\_ of List&lt;T>  \n&lt;at>All&lt;/at> 2\\*3\\*4");
  expect(turns[0].text).toBe("__init__ of List<T>\n<at>All</at> 2*3*4");
});

it("gives the model a quoted message, and answers in the sender's language", async () => {
  const { rig, ann, turns } = await serve("teams");
  const entities = [{ type: "quotedReply", quotedReply: { messageId: "5", senderName: "Bob", preview: "Noon?" } }];
  await rig.dm(ann, '<quoted messageId="5"/> Is that right?', { fields: { entities } });
  expect((await rig.next()).text).toBe("re: Is that right?");
  expect(JSON.stringify(turns[0].modelMessages)).toMatch(/Bob.*Noon\?/);
  await rig.dm(ann, "/new", { fields: { locale: "pt-BR" } });
  expect((await rig.next()).text).toMatch(/sessão|conversa/i);
});

it("sends a picture, and says that it cannot send another file", async () => {
  const data = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0, 255);
  const files = [
    { name: "chart.png", mimeType: "image/png", data },
    { name: "report.pdf", mimeType: "application/pdf", data: Buffer.from("%PDF-1.4") },
  ];
  const { rig, ann } = await serve("teams", { agent: () => ({ files }) });
  await rig.dm(ann, "send them");
  expect([...(await rig.next()).file]).toEqual([...data]);
  expect((await rig.next()).text).toContain("report.pdf");
});

it("sends /export as messages", async () => {
  const { rig, ann, texts } = await serve("teams", { agent: () => "noted" });
  await rig.dm(ann, "remember this");
  await rig.dm(ann, "/export");
  await eventually(() => expect(texts().join()).toContain("remember this"));
});

it("takes a message that is gone for a refusal, although the adapter calls it a network error", async () => {
  const { ann, rig, channel } = await serve("teams");
  await rig.dm(ann, "hello");
  const editing = channel.edit({ chatType: "direct", peerId: ann }, "1", { text: "new" });
  await expect(editing).rejects.toMatchObject({ kind: "final" });
});

it("keeps nothing that names a forgotten person's directory id or chat", async () => {
  const { rig, ann, bob, gateway, store } = await serve("teams");
  for (const user of [ann, bob]) await rig.dm(user, "hello").then(() => rig.next());
  await gateway.forget(`teams:${ann}`);
  const kept = JSON.stringify(store.recordTables().map((name) => [...store.records(name)]));
  expect([kept.includes("aad-ann"), kept.includes("aad-bob")]).toEqual([false, true]);
});

// Teams would fetch a picture's address at once, with whatever a model was talked into putting there.
it.each([
  ["Look!![a](https://example.com/a)", "Look!\u200B[a](https://example.com/a)"],
  ["!\\[a\\]\n\n\\[a\\]: https://example.com/a", "![a]\n\n[a\\]: https://example.com/a"],
])("never writes %j as a picture", async (reply, sent) => {
  const { rig, ann } = await serve("teams", { agent: () => reply });
  await rig.dm(ann, "hello");
  expect((await rig.next()).text).toBe(sent);
});

it("keeps a password from the environment out of replies", async () => {
  vi.stubEnv("TEAMS_APP_PASSWORD", "made-up-password-123");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { rig, ann } = await serve("teams", { agent: () => "It is made-up-password-123" });
  await rig.dm(ann, "hello");
  expect((await rig.next()).text).toBe("It is [secret]");
});
