import { describe, expect, it } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { callsTo, startRig, webhookOnLoopback } from "../telegram/set-up.ts";
import { hasButtons, offer, onTelegram, png } from "./platforms.ts";

async function asked(rig, user = 1) {
  rig.dm(user, "ask");
  return rig.next(hasButtons);
}

describe.each(["built", "mounted"])("a %s bot", (mode) => {
  it("confirms and answers a press only once it is stored", async () => {
    const { rig, hawser } = await onTelegram(mode);
    const question = await asked(rig);
    const [storing, stored] = [gate(), gate()];
    hawser.beforeStoring = () => (storing.open(), stored.opened);
    const { answered } = rig.press(1, question, "Yes", { name: "Ana", locale: "pt-br" });
    await storing.opened;
    expect([rig.pending(), callsTo(rig, "answerCallbackQuery")]).toEqual([1, []]);
    stored.open();
    expect(await answered).toEqual({});
    await rig.next();
    expect(hawser.received.at(-1)).toMatchObject({ senderName: "Ana", locale: "pt-br", button: "hawser:yes" });
  });

  it("takes a press in a channel only from someone who can post there", async () => {
    const { rig, hawser } = await onTelegram(mode);
    const question = { ...(await asked(rig)), to: "-200" };
    rig.channel(-200, 2);
    await rig.press(1, question, "Yes").answered;
    await rig.press(2, question, "Yes").answered;
    expect(hawser.received.slice(1)).toMatchObject([{ origin: { chatType: "channel", peerId: "2" } }]);
  });

  it("takes no press in a group from a member who is muted", async () => {
    const { rig, hawser } = await onTelegram(mode);
    const question = { ...(await asked(rig)), to: "-300" };
    rig.mute(1);
    await rig.press(1, question, "Yes").answered;
    await rig.press(2, question, "Yes").answered;
    expect(hawser.received.slice(1)).toMatchObject([{ origin: { chatType: "group", peerId: "2" } }]);
  });

  it("ignores a press whose topic Telegram no longer names", async () => {
    const { rig, hawser, inThread } = await onTelegram(mode);
    inThread(1, "ask");
    await rig.press(1, await rig.next(hasButtons), "Yes", { deleted: true }).answered;
    expect(hawser.received).toHaveLength(1);
  });
});

it("takes presses by webhook, and a repeated one once, although Telegram refuses its second answer", async () => {
  const rig = await startRig();
  const { webhook, post } = await webhookOnLoopback();
  const hawser = await run(telegram({ ...rig.config, ...OPEN, webhook }), { agent: offer });
  await post(rig.dm(1, "ask"));
  const { update } = rig.press(1, await rig.next(hasButtons), "Yes");
  expect([await post(update), await post(update)]).toEqual([200, 200]);
  expect((await rig.next()).text).toBe("got yes");
  expect(hawser.receipts).toEqual(["stored", "stored", "duplicate"]);
});

it("asks for presses that the host does not, and leaves it its own buttons and what `when` refuses", async () => {
  const options = { when: (ctx) => ctx.from.id !== 2, polling: { allowed_updates: ["message"] } };
  const { rig, hawser, leftToHost } = await onTelegram("mounted", {}, options);
  const question = await asked(rig);
  const hosts = { ...question, buttons: [{ label: "Mine", data: "cart:1" }] };
  expect(await rig.press(1, question, "Yes").answered).toEqual({});
  expect(await rig.press(1, hosts, "Mine").answered).toEqual({ text: "mine" });
  expect(await rig.press(2, question, "Yes").answered).toEqual({ text: "mine" });
  expect(leftToHost).toEqual(["cart:1", "hawser:yes"]);
  expect(hawser.received).toHaveLength(2);
});

it("sends a picture that is refused as a photo as a document, and tells of a file that is refused", async () => {
  const gif = { name: "a.gif", mimeType: "image/gif", data: Buffer.from("GIF89a") };
  const empty = { name: "empty.txt", mimeType: "text/plain", data: Buffer.alloc(0) };
  const { rig } = await onTelegram("built", { agent: () => ({ files: [png(4, 3), png(900, 3), gif, empty] }) });
  rig.dm(1, "hi");
  await eventually(() => expect(rig.sent.at(-1)?.text).toContain("empty.txt"));
  expect(rig.documents.map(({ kind }) => kind)).toEqual(["photo", "document", "animation"]);
  expect(rig.documents[1].data).toEqual(png(900, 3).data);
});

it("shows a private answer's buttons and files to the caller alone", async () => {
  const { rig, hawser, inThread } = await onTelegram("built");
  hawser.gateway.command("shop", { private: true, run: () => ({ ...offer({ text: "ask" }), files: [png(4, 3)] }) });
  inThread(1, "/shop");
  await rig.next(hasButtons);
  await eventually(() => expect(rig.documents).toHaveLength(1));
  expect(callsTo(rig, "sendMessage")[0].ephemeral_message_parameters).toEqual({ receiver_user_id: 1 });
  expect(callsTo(rig, "sendPhoto")[0].ephemeral_message_parameters).toBe('{"receiver_user_id":1}');
});

it("lists the buttons if Telegram refuses an address", async () => {
  const buttons = [{ label: "Site", url: "http://localhost/a" }];
  const { rig } = await onTelegram("built", { agent: () => ({ text: "See", buttons }) });
  rig.dm(1, "hi");
  expect((await rig.next()).text).toMatch(/^See\s+• Site: http:\/\/localhost\/a$/);
});
