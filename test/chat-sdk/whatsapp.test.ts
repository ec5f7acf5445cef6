import { expect, it } from "vitest";
import { gate } from "../docking/running.ts";
import { WEBHOOK_URL } from "../rig/chat-sdk/platform.mjs";
import { eventually } from "../support/waiting.ts";
import { serve } from "./support.ts";

const promptOf = (turn) => JSON.stringify(turn.modelMessages.at(-1));

it("answers Meta's check of the webhook's address", async () => {
  const { rig, channel } = await serve("whatsapp");
  const query = `hub.mode=subscribe&hub.verify_token=${rig.config.verifyToken}&hub.challenge=42`;
  expect(await (await channel.webhook(new Request(`${WEBHOOK_URL}?${query}`))).text()).toBe("42");
});

it("keeps the order of a batch, and ignores another number's messages", async () => {
  const { rig, ann, texts } = await serve("whatsapp");
  await rig.dm(ann, "for the other number", { numberId: "999" });
  await rig.batch(
    ann,
    ["1", "2", "3"].map((body) => ({ type: "text", text: { body } })),
  );
  await eventually(() => expect(texts()).toEqual(["re: 1", "re: 2", "re: 3"]));
});

it("writes WhatsApp's markup, and shows typing in place of edits", async () => {
  const finish = gate();
  async function* agent() {
    yield "**Bold** and [a link](https://example.com/a_b)";
    await finish.opened;
  }
  const { rig, ann, clock, turns } = await serve("whatsapp", { agent });
  await rig.dm(ann, "slow");
  await eventually(() => expect(turns).toHaveLength(1));
  await clock.advance("5s");
  await eventually(() => expect(rig.typing).toContain("wamid.in1"));
  expect(rig.sent).toEqual([]);
  finish.open();
  expect((await rig.next()).text).toBe("*Bold* and a link (https://example.com/a_b)");
});

it("lists the choices under a text that a message with buttons would cut", async () => {
  const text = `${"word ".repeat(300)}end`;
  const { rig, ann } = await serve("whatsapp", { agent: () => ({ text, buttons: [{ label: "Yes", send: "/yes" }] }) });
  await rig.dm(ann, "ask");
  expect(await rig.next()).toMatchObject({ text: expect.stringMatching(/end\s.*\/yes/s), buttons: undefined });
});

it("sends a link as a button, and a picture as a picture", async () => {
  const data = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a);
  const buttons = [{ label: "Open", url: "https://example.com/a" }];
  const agent = () => ({ text: "Here", buttons, files: [{ name: "chart.png", mimeType: "image/png", data }] });
  const { rig, ann } = await serve("whatsapp", { agent });
  await rig.dm(ann, "chart");
  expect(await rig.next()).toMatchObject({ text: "Here", link: { display_text: "Open", url: buttons[0]!.url } });
  expect(await rig.next()).toMatchObject({ type: "image", file: data });
});

it("waits out a rate limit that has the status 400", async () => {
  const { rig, ann, channel } = await serve("whatsapp");
  rig.fail("pair-limit");
  const sending = channel.send({ chatType: "direct", peerId: ann }, { text: "hi" });
  await expect(sending).rejects.toMatchObject({ kind: "passing", retryAfterMs: 1000 });
});

it("logs a send that WhatsApp later says has failed, if that is genuine", async () => {
  const { rig, ann, bob, logged } = await serve("whatsapp");
  const errors = [{ code: 131047, title: "Re-engagement message" }];
  await rig.batch(bob, [], { statuses: [{ status: "failed", recipient_id: bob, errors }], forged: true });
  await rig.batch(ann, [], { statuses: [{ status: "failed", recipient_id: ann, errors }, { status: "read" }] });
  expect(logged.filter((line) => line.includes("could not deliver"))).toEqual([
    `whatsapp took a message, but could not deliver it to ${ann}: Re-engagement message`,
  ]);
});

it("sends /export as a document", async () => {
  const { rig, ann } = await serve("whatsapp");
  await rig.dm(ann, "remember this");
  await rig.dm(ann, "/export");
  const { file } = await rig.next(({ type }) => type === "document");
  expect(Buffer.from(file).toString()).toContain("remember this");
});

// The adapter downloads only from Meta's public servers, so that one method is replaced here.
it("hands over a video with its caption, and fetches it by its id", async () => {
  const agent = async ({ text, attachments: [file] }) =>
    `${text}: ${file.mimeType} ${Buffer.from(await file.read()).toString()}`;
  const { rig, ann, sdk } = await serve("whatsapp", { agent });
  sdk.downloadMedia = async (id) => Buffer.from(`bytes of ${id}`);
  await rig.batch(ann, [{ type: "video", video: { id: "77", mime_type: "video/mp4", caption: "Look" } }]);
  expect((await rig.next()).text).toBe("Look: video/mp4 bytes of 77");
});

it("gives the model the message that is replied to, but not one from another chat", async () => {
  const { rig, ann, bob, turns } = await serve("whatsapp");
  await rig.dm(ann, "private words");
  const { id } = await rig.next();
  await rig.dm(ann, "something else");
  await rig.next();
  for (const user of [ann, bob]) {
    await rig.dm(user, "and this?", { fields: { context: { id } } });
    await rig.next();
  }
  expect(turns.slice(2).map((turn) => promptOf(turn).includes("private words"))).toEqual([true, false]);
});

it.each(["forwarded", "frequently_forwarded"])("never runs a command that is %s", async (mark) => {
  const { rig, ann, turns } = await serve("whatsapp");
  await rig.dm(ann, "/new", { fields: { context: { [mark]: true } } });
  await eventually(() => expect(promptOf(turns[0])).toContain("/new"));
});

it("reads a shared contact", async () => {
  const { rig, ann } = await serve("whatsapp");
  const contacts = [{ name: { formatted_name: "Harbour office" }, phones: [{ phone: "+1 500 555 0009" }] }];
  await rig.batch(ann, [{ type: "contacts", contacts }]);
  expect((await rig.next()).text).toBe("re: [Contact: Harbour office; +1 500 555 0009]");
});

it("knows a user by their first id after a restart, when their number is hidden", async () => {
  const { rig, ann, gateway, start, turns } = await serve("whatsapp");
  await rig.dm(ann, "first", { fields: { from_user_id: "BR.123abc" } });
  await rig.next();
  await gateway.close();
  await start();
  await rig.dm(undefined, "second", { fields: { from_user_id: "BR.123abc" } });
  expect(await rig.next()).toMatchObject({ to: ann, text: "re: second" });
  expect(turns[1].session.id).toBe(turns[0].session.id);
});

it("ignores a press on a button of another number's", async () => {
  const { rig, ann, texts } = await serve("whatsapp", {
    agent: ({ text }) => ({ text: `re: ${text}`, buttons: [{ label: "Yes", send: "yes" }] }),
  });
  await rig.dm(ann, "ask");
  const [{ id }] = (await rig.next()).buttons;
  const interactive = { type: "button_reply", button_reply: { id, title: "Yes" } };
  await rig.batch(ann, [{ type: "interactive", interactive }], { numberId: "999" });
  await rig.dm(ann, "end");
  await eventually(() => expect(texts()).toContain("re: end"));
  expect(texts()).toEqual(["re: ask", "re: end"]);
});

it("keeps notes on a stranger for a day, and those on someone who is let in for good", async () => {
  const options = { dmPolicy: "allowlist", allowFrom: ["5511999990001"] };
  const { rig, ann, bob, store, clock, turns } = await serve("whatsapp", { options });
  const notes = () => JSON.stringify([...store.records("notes:whatsapp:default")]);
  for (const user of [ann, bob]) await rig.dm(user, "hello", { fields: { from_user_id: `BR.${user.at(-1)}` } });
  expect(notes()).toContain(bob);
  await eventually(() => expect(turns).toHaveLength(1));
  await clock.advance(25 * 3_600_000);
  await rig.dm("5511999990003", "hello");
  expect(notes()).not.toMatch(new RegExp(`${bob}|BR.2`));
  await rig.dm(undefined, "second", { fields: { from_user_id: "BR.1" } });
  await eventually(() => expect(turns.map(({ origin }) => origin.peerId)).toEqual([ann, ann]));
});

it("acknowledges a user's new id only once it is stored", async () => {
  const { rig, ann, disk, turns } = await serve("whatsapp");
  await rig.dm(ann, "first", { fields: { from_user_id: "BR.old" } });
  await rig.next();
  disk.isFull = true;
  expect(await rig.changeId("BR.old", "BR.new")).toBe(503);
  disk.isFull = false;
  expect(await rig.redeliver()).toBe(200);
  await rig.dm(undefined, "second", { fields: { from_user_id: "BR.new" } });
  await eventually(() => expect(turns).toHaveLength(2));
  expect(turns[1].session.id).toBe(turns[0].session.id);
});

it("makes one chat wait no longer for another's rate limits, and no less for its successes", async () => {
  const { rig, ann, bob, channel } = await serve("whatsapp");
  const send = (peerId) => channel.send({ chatType: "direct", peerId }, { text: "hi" });
  const waitOf = (peerId) => (rig.fail("pair-limit"), send(peerId).catch(({ retryAfterMs }) => retryAfterMs));
  expect([await waitOf(ann), await waitOf(ann), await waitOf(bob)]).toEqual([1000, 2000, 1000]);
  await send(bob);
  expect([await waitOf(ann), await waitOf(bob)]).toEqual([4000, 1000]);
});
