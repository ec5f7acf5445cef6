import { SendError } from "hawser";
import { scriptedModel } from "hawser/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { removeOrphanFiles } from "../../src/store/orphan-files.ts";
import { ALICE_LINKED, startChat, transcriptOf } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

const picture = { name: "map.png", mimeType: "image/png", data: new Uint8Array([0x89, 0x50, 0xff, 0x00]) };
const receipt = { name: "receipt.txt", mimeType: "text/plain", data: new TextEncoder().encode("Paid: 12 €") };
const LONG = `Quero devolver a encomenda, 我想退款. ${"Please. ".repeat(500)}End`;

function withCommand(reply, config = {}) {
  return startChat(config, { setUp: (gateway) => gateway.command("go", () => reply) });
}

describe("a button", () => {
  it.each(["yes", "/whoami", LONG, "two\nlines"])(
    "is the message that it stands for, after a restart",
    async (send) => {
      const chat = await withCommand({ text: "Sure?", buttons: [{ label: "Yes", send }] });
      const alice = chat.alice.on("telegram");
      await alice.says("/go");
      await chat.restart();
      expect(await alice.presses("Yes")).toBe(await alice.says(send));
      const [{ payload }] = chat.channel("telegram").messages[0].buttons;
      expect(Buffer.byteLength(payload)).toBeLessThanOrEqual(64);
    },
  );

  it("addresses the bot in a room, in the name of whoever presses", async () => {
    const config = { channels: { slack: { groupPolicy: "open" } } };
    const chat = await withCommand({ text: "Sure?", buttons: [{ label: "Yes", send: LONG }] }, config);
    await chat.alice.on("slack").in("C1").says("/go");
    const [{ payload }] = chat.channel("slack").messages.at(-1).buttons;
    await chat.bob.on("slack").in("C1").says("", { button: payload, addressed: false });
    expect(chat.turns[0]).toMatchObject({ text: LONG, origin: { peerId: "bob", chatId: "C1" } });
  });

  it("keeps its place before what is typed next", async () => {
    const chat = await withCommand({ text: "Sure?", buttons: [{ label: "Yes", send: LONG }] });
    const alice = chat.alice.on("telegram");
    await alice.says("/go");
    await Promise.all([alice.presses("Yes"), alice.says("and then")]);
    expect(chat.turns.map(({ text }) => text)).toEqual([LONG, "and then"]);
  });

  it("that is forged does no more than typing", async () => {
    const chat = await startChat(
      { owner: ["telegram:alice"], channels: { discord: { dmPolicy: "allowlist", allowFrom: ["1"] } } },
      {
        setUp: (gateway) =>
          gateway.command("go", { ownerOnly: true, run: () => ({ text: "?", buttons: [{ label: "A", send: LONG }] }) }),
      },
    );
    await chat.alice.on("telegram").says("/go");
    const [{ payload }] = chat.channel("telegram").messages[0].buttons;
    const bob = chat.bob.on("telegram");
    expect(await bob.says("", { button: "hawser:/go" })).toBe(await bob.says("/go"));
    for (const button of [payload, "hawser#../../sessions.json", "hawser:", "other"])
      expect(await bob.says("ignored", { button })).toBe("That button no longer works.");
    expect(await chat.bob.on("discord").sends("", { button: "hawser:hello" })).toBe("ignored");
    expect(chat.turns).toEqual([]);
  });

  const buttons = [
    { label: "Yes", send: "/pay *now*" },
    { label: "no", send: "no" },
    { label: "Terms", url: "https://example.com/terms" },
  ];
  const listed = "Sure?\n\n• Yes: /pay *now*\n• no\n• Terms: https://example.com/terms";

  it.each([undefined, 2])("is listed as what to type, where a message takes %s", async (maxButtons) => {
    const chat = await withCommand({ text: "Sure?", buttons });
    chat.channel("telegram").maxButtons = maxButtons;
    expect(await chat.alice.on("telegram").says("/go")).toBe(listed);
  });

  it("is listed when the platform refuses it", async () => {
    const chat = await withCommand({ text: "Sure?", buttons });
    chat.channel("telegram").failNext(new SendError("final", "BUTTON_URL_INVALID"));
    expect(await chat.alice.on("telegram").says("/go")).toBe(listed);
  });
});

describe("a file", () => {
  it("follows a dock, and stays once with the history when the agent sent it", async () => {
    const chat = await startChat({ session: ALICE_LINKED }, { agent: () => ({ text: "Here.", files: [picture] }) });
    await chat.alice.on("telegram").says("/dock_discord");
    await chat.alice.on("telegram").says("a map");
    expect(chat.alice.on("discord").files).toEqual([picture]);
    expect((await transcriptOf(chat)).at(-1).message.content[1]).toMatchObject({ type: "file", name: "map.png" });
    expect(await chat.store.files.owners()).toEqual([`${chat.turns[0].session.id}.jsonl`]);
  });

  it("of 10 MiB does not count against the model's window", async () => {
    const large = { ...receipt, data: Buffer.alloc(10 * 2 ** 20, "a") };
    const chat = await startChat({}, { agent: () => ({ files: [large] }) });
    await chat.alice.on("telegram").says("one");
    await chat.alice.on("telegram").says("two");
    expect(chat.turns.map(({ kind }) => kind)).toEqual(["chat", "chat"]);
    expect(chat.alice.on("telegram").files).toHaveLength(2);
  });

  it("waits out an outage and a restart, is sent once, and then leaves the store", async () => {
    const chat = await withCommand({ text: "Here.", files: [picture, receipt] });
    const channel = chat.channel("telegram");
    const sendFile = channel.sendFile.bind(channel);
    const failed = deferred();
    channel.sendFile = (to, file) =>
      file.text ? (failed.resolve(), Promise.reject(new Error("503"))) : sendFile(to, file);
    await chat.alice.on("telegram").sends("/go");
    await failed.promise;
    for (const days of [0, 2]) await removeOrphanFiles({ store: chat.store, clock: { now: () => days * 86_400_000 } });
    channel.sendFile = sendFile;
    await chat.restart();
    await chat.gateway.idle();
    expect(chat.alice.on("telegram").files).toEqual([picture, receipt]);
    expect(await chat.store.files.owners()).toEqual([]);
  });

  it("that the platform refuses is named in the chat, and the rest arrives", async () => {
    const chat = await withCommand({ text: "Here.", files: [picture, receipt] });
    const errors = [];
    chat.gateway.onError(({ kind }) => errors.push(kind));
    chat.channel("telegram").maxFileBytes = undefined;
    expect(await chat.alice.on("telegram").says("/go")).toBe(
      "Here.\nI could not send the file map.png here.\nPaid: 12 €",
    );
    expect(chat.alice.on("telegram").files).toEqual([receipt]);
    expect(errors).toEqual(["send"]);
  });
});

it.each([
  [{ txt: "a" }, 'no field "txt". Did you mean "text"?'],
  [{ text: 1 }, "a string as its text"],
  [{ files: Array(11).fill(picture) }, "11 files, and the limit is 10"],
  [{ files: [{ ...picture, data: Buffer.alloc(10 * 2 ** 20 + 1) }] }, "the limit is 10 MiB"],
  [{ files: [picture, { ...picture, name: "../a" }] }, "files[1] needs a name"],
  [{ files: [{ ...picture, data: "text" }] }, "Uint8Array"],
  [{ buttons: [{ label: "", send: "a" }] }, "needs a label"],
  [{ buttons: [{ label: "a" }] }, 'either "send" or "url"'],
  [{ buttons: [{ label: "a", url: "javascript:alert(1)" }] }, "http or https"],
])("refuses a reply that is not valid, and stores none of it (%#)", async (reply, cause) => {
  const chat = await withCommand(reply);
  expect(await chat.alice.on("telegram").says("/go")).toContain(cause);
  expect(await chat.store.files.owners()).toEqual([]);
});

describe("turn.reply", () => {
  it("goes out while the turn runs, and not again when the turn does", async () => {
    const chat = await startChat(
      {},
      {
        async agent({ reply, attempt }) {
          await reply("Looking.");
          await reply("Looking.");
          return attempt > 1 ? "Found." : new Promise(() => {});
        },
      },
    );
    const alice = chat.alice.on("telegram");
    await alice.sends("find it");
    await chat.channel("telegram").until(() => alice.replies[1]);
    await chat.restart();
    await chat.gateway.idle();
    expect(alice.replies).toEqual(["Looking.", "Looking.", "Found."]);
  });

  it("is sent from a tool that does not wait for it", async () => {
    const print = { inputSchema: z.object({}), execute: (_input, { turn }) => void turn.reply({ files: [receipt] }) };
    const chat = await startChat(
      {},
      { tools: { print }, agent: scriptedModel([{ calls: [{ name: "print" }] }, "Done."]) },
    );
    expect(await chat.alice.on("telegram").says("print")).toBe("Paid: 12 €\nDone.");
  });
});

describe("onReply", () => {
  it("sees and changes answers, commands' replies and files, once each", async () => {
    const chat = await withCommand({ text: "Here.", files: [picture] });
    const seen = [];
    chat.gateway.onReply((reply, { to, isMarkdown }) => {
      seen.push([to.peerId, isMarkdown, reply.files.length]);
      reply.text += " Bye.";
    });
    chat.gateway.onReply((reply) => (reply.files.length > 0 ? { ...reply, files: [receipt] } : undefined));
    const alice = chat.alice.on("telegram");
    expect(await alice.says("hi")).toBe("re: hi Bye.");
    expect(await alice.says("/whoami")).toMatch(/ Bye\.$/);
    await alice.says("/go");
    expect(alice.files).toEqual([receipt]);
    expect(seen).toEqual([
      ["alice", true, 0],
      ["alice", false, 0],
      ["alice", true, 1],
    ]);
    expect(await chat.store.files.owners()).toEqual([]);
    expect(chat.turns[0].streaming).toBe(false);
  });

  it("lets nothing through when it throws, and can drop a reply", async () => {
    const chat = await startChat();
    chat.gateway.onReply(({ text }) => {
      if (text.includes("card")) throw new Error("The filter is down.");
      return "";
    });
    expect(await chat.alice.on("telegram").says("my card")).toMatch(/^Sorry, I could not send/);
    expect(await chat.alice.on("telegram").says("hi")).toBe("");
  });

  it("sends no empty file for an export that it drops", async () => {
    const chat = await startChat();
    const alice = chat.alice.on("telegram");
    await alice.says("hi");
    chat.gateway.onReply(() => "");
    await alice.says("/export");
    expect(alice.files).toEqual([]);
  });
});
