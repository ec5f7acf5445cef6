import { describe, expect, it } from "vitest";
import { handOver } from "../../adapters/telegram/incoming.ts";

const me = { id: 9, is_bot: true, first_name: "Bot", username: "Rig_Bot" };
const from = { id: 1, is_bot: false, first_name: "Ann", last_name: "B" };
const chat = { id: -100, type: "supergroup", title: "Room" };
const mention = (offset, length = 8) => ({ type: "mention", offset, length });

async function heard(fields, kind = "message") {
  let incoming;
  const host = { receive: async (message) => void (incoming = JSON.parse(JSON.stringify(message))) };
  await handOver({ update_id: 4, [kind]: { message_id: 2, date: 5, chat, from, ...fields } }, undefined, me, host);
  return incoming;
}

it("translates a room's message", async () => {
  expect(await heard({ text: "hi" })).toEqual({
    id: "4",
    origin: { chatType: "group", peerId: "1", chatId: "-100" },
    text: "hi",
    senderName: "Ann B",
    chatName: "Room",
    messageId: "2",
    sentAt: 5000,
  });
});

describe("being addressed", () => {
  it.each([
    ["@rig_bot /new", [mention(0)], "/new", true],
    ["🙂 @RIG_BOT, how?", [mention(3)], "🙂 how?", true],
    ["Bot hi", [{ type: "text_mention", offset: 0, length: 3, user: me }], "hi", true],
    ["@rig_bot2 hi", [mention(0, 9)], "@rig_bot2 hi", undefined],
    ["/new@rig_bot", [{ type: "bot_command", offset: 0, length: 12 }], "/new@rig_bot", undefined],
  ])("%s", async (text, entities, left, addressed) => {
    const incoming = await heard({ text, entities });
    expect([incoming.text, incoming.addressed]).toEqual([left, addressed]);
  });

  it("counts a reply to the bot, but not being in a topic that it opened", async () => {
    expect((await heard({ text: "hi", reply_to_message: { from: me } })).addressed).toBe(true);
    const opening = { from: me, forum_topic_created: { name: "T" } };
    expect((await heard({ text: "hi", reply_to_message: opening })).addressed).toBeUndefined();
  });
});

it.each([
  ["a topic", { message_thread_id: 55, is_topic_message: true }, "55"],
  ["a chain of replies", { message_thread_id: 55 }, undefined],
  ["General", { message_thread_id: 1, is_topic_message: true }, undefined],
  ["one person's messages to a channel", { direct_messages_topic: { topic_id: 7 } }, "direct-7"],
])("finds the topic of %s", async (_, fields, topicId) => {
  expect((await heard({ text: "hi", ...fields })).origin.topicId).toBe(topicId);
});

it("never takes a stand-in or a bot for a person", async () => {
  const admin = await heard({ text: "hi", from: { ...from, id: 1087968824 }, sender_chat: chat });
  expect(admin).toMatchObject({ senderKind: "anonymous", origin: { peerId: "-100" } });
  const post = await heard({ text: "hi", from: undefined, chat: { ...chat, type: "channel" } }, "channel_post");
  expect(post).toMatchObject({ senderKind: "anonymous", origin: { chatType: "channel" } });
  expect((await heard({ text: "hi", from: { ...from, is_bot: true } })).senderKind).toBe("bot");
});

it("marks an edit, and drops a service message", async () => {
  expect((await heard({ text: "/new" }, "edited_message")).edited).toBe(true);
  expect(await heard({ new_chat_members: [from] })).toBeUndefined();
});

it("reads a captioned picture of an album at its largest", async () => {
  const photo = [{ file_id: "small" }, { file_id: "large", file_size: 5 }];
  expect(
    await heard({ photo, caption: "@rig_bot look", caption_entities: [mention(0)], media_group_id: "g" }),
  ).toMatchObject({
    text: "look",
    addressed: true,
    albumId: "g",
    attachments: [{ ref: "large", name: "photo.jpg", mimeType: "image/jpeg", bytes: 5 }],
  });
});

it.each([
  [{ document: { file_id: "f", file_name: "a.pdf", mime_type: "application/pdf" } }, "application/pdf"],
  [{ animation: { file_id: "f" }, document: { file_id: "f" } }, "video/mp4"],
  [{ video: { file_id: "f" } }, "video/mp4"],
  [{ video_note: { file_id: "f" } }, "video/mp4"],
  [{ voice: { file_id: "f" } }, "audio/ogg"],
  [{ audio: { file_id: "f" } }, "audio/mpeg"],
])("attaches %j", async (fields, mimeType) => {
  expect((await heard(fields)).attachments).toMatchObject([{ ref: "f", mimeType }]);
});

it.each([
  [{ sticker: { emoji: "👍" } }, "[Sticker: 👍]"],
  [{ location: { latitude: 1.5, longitude: 2 }, venue: { title: "Café" } }, "[Location: Café; 1.5, 2]"],
  [{ contact: { first_name: "Bob", phone_number: "+1" } }, "[Contact: Bob; +1]"],
  [{ poll: { question: "Tea?", options: [{ text: "Yes" }] } }, "[Poll: Tea?; Yes]"],
  [{ story: {} }, "[Telegram content that the bot cannot read: story]"],
  [{ invoice: { title: "Rope", description: "10 m" } }, "[Invoice: Rope; 10 m]"],
  [
    { text: "see this!", entities: [{ type: "text_link", offset: 4, length: 4, url: "https://example.com" }] },
    "see this (https://example.com)!",
  ],
])("puts %j into words", async (fields, text) => {
  expect((await heard(fields)).text).toBe(text);
});

it("gives a forward as a quote, whose command and mention are not the sender's", async () => {
  const forward_origin = { type: "hidden_user", sender_user_name: "Cy" };
  const incoming = await heard({ text: "@rig_bot /new", entities: [mention(0)], forward_origin });
  expect(incoming).toMatchObject({ text: "", quotes: [{ kind: "forward", text: "/new", author: "Cy" }] });
  expect(incoming.addressed).toBeUndefined();
});

it.each([
  [{ reply_to_message: { message_id: 1, from, text: "We sail" } }, { text: "We sail", author: "Ann B" }],
  [{ reply_to_message: { from, text: "We sail" }, quote: { text: "sail" } }, { text: "sail" }],
  [{ reply_to_message: { from: me, photo: [{ file_id: "p" }] } }, { isOwn: true, attachments: [{ ref: "p" }] }],
  [
    { external_reply: { origin: { type: "channel", chat } }, quote: { text: "News" } },
    { text: "News", author: "Room" },
  ],
])("quotes what %j replies to", async (fields, quote) => {
  expect((await heard({ text: "this", ...fields })).quotes).toMatchObject([{ kind: "reply", ...quote }]);
});

it("reads a rich message, with its table and its pictures", async () => {
  const blocks = [
    { type: "heading", size: 2, text: ["@rig_bot ", { type: "bold", text: "Tides" }] },
    { type: "table", cells: [[{ text: "High" }, { text: { type: "url", text: "9:00", url: "https://example.com" } }]] },
    { type: "list", items: [{ label: "1.", blocks: [{ type: "paragraph", text: "Cast off" }] }] },
    { type: "collage", blocks: [{ type: "photo", photo: [{ file_id: "p" }] }], caption: { text: "The quay" } },
  ];
  expect(await heard({ rich_message: { blocks }, from: { ...from, language_code: "pt-br" } })).toMatchObject({
    text: "## Tides\n| High | 9:00 (https://example.com) |\n1. Cast off\nThe quay",
    addressed: true,
    attachments: [{ ref: "p" }],
    locale: "pt-br",
  });
});
