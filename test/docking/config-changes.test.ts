import { describe, expect, test } from "vitest";
import { SendError } from "../../src/channel/send-error.ts";
import { lastPrompt, link, startChat } from "../support/dialogue.ts";

test("a former owner's linked account and dock do not get the new owner's words", async () => {
  const chat = await startChat({ owner: ["telegram:alice"] });
  await link(chat.alice.on("telegram"), chat.alice.on("discord"));
  await chat.alice.on("telegram").says("/dock discord");
  await chat.restart({ owner: ["telegram:bob"] });
  await chat.bob.on("telegram").says("bobs-secret");
  expect(chat.alice.on("discord").replies.join()).not.toContain("bobs-secret");
  expect(await chat.alice.on("discord").says("/whoami")).not.toContain("the owner");
});

test("a former owner's conversation is not shown to the new owner", async () => {
  const chat = await startChat({ owner: ["telegram:alice"] });
  await chat.alice.on("telegram").says("alices-secret");
  await chat.restart({ owner: ["telegram:bob"] });
  expect(await chat.bob.on("telegram").says("/export")).not.toContain("alices-secret");
});

test("someone who used /link and is then made owner keeps link and conversation", async () => {
  const chat = await startChat();
  await link(chat.alice.on("telegram"), chat.alice.on("discord"));
  await chat.alice.on("telegram").says("marker");
  await chat.restart({ owner: ["telegram:alice"] });
  await chat.alice.on("telegram").says("and?");
  expect(lastPrompt(chat)).toContain("marker");
  expect(await chat.alice.on("discord").says("/whoami")).toContain("the owner");
});

test("renaming a config link keeps the account added with /link, and the conversation", async () => {
  const chat = await startChat({ session: { identityLinks: { ann: ["telegram:alice"] } } });
  await link(chat.alice.on("telegram"), chat.alice.on("discord"));
  await chat.alice.on("telegram").says("marker");
  await chat.restart({ session: { identityLinks: { anna: ["telegram:alice"] } } });
  await chat.alice.on("telegram").says("and?");
  expect(lastPrompt(chat)).toContain("marker");
});

test("a name in identityLinks that is given to someone else does not hand them the history", async () => {
  const chat = await startChat({ session: { identityLinks: { sam: ["telegram:alice", "discord:alice"] } } });
  await chat.alice.on("telegram").says("alices-secret");
  await chat.restart({
    session: { identityLinks: { sam1: ["telegram:alice", "discord:alice"], sam: ["telegram:bob", "slack:bob"] } },
  });
  expect(await chat.bob.on("telegram").says("/export")).not.toContain("alices-secret");
});

test("a row made by background work for an id that equals a link's name is not adopted", async () => {
  const config = { session: { identityLinks: { ann: ["telegram:1", "discord:2"] } } };
  const chat = await startChat(config);
  await chat.gateway.notify("strangers-result", { to: "telegram:ann" });
  await chat.gateway.idle();
  await chat.restart();
  await chat.person("ann").on("telegram").says("hi");
  expect(lastPrompt(chat)).not.toContain("strangers-result");
});

test("the owner's conversation follows when dmScope is set to an isolating scope", async () => {
  const chat = await startChat({ owner: ["telegram:alice"] });
  await chat.alice.on("telegram").says("marker");
  await chat.restart({ owner: ["telegram:alice"], session: { dmScope: "per-channel-peer" } });
  await chat.alice.on("telegram").says("and?");
  expect(lastPrompt(chat)).toContain("marker");
});

test("a former owner keeps their own conversation", async () => {
  const chat = await startChat({ owner: ["telegram:alice"] });
  await chat.alice.on("telegram").says("marker");
  await chat.restart({ owner: ["telegram:bob"] });
  await chat.alice.on("telegram").says("and?");
  expect(lastPrompt(chat)).toContain("marker");
});

test("two links that swap names keep their own conversations", async () => {
  const chat = await startChat({ session: { identityLinks: { one: ["telegram:alice"], two: ["telegram:bob"] } } });
  await chat.alice.on("telegram").says("from alice");
  await chat.bob.on("telegram").says("from bob");
  await chat.restart({ session: { identityLinks: { two: ["telegram:alice"], one: ["telegram:bob"] } } });
  for (const person of [chat.alice, chat.bob]) await person.on("telegram").says("and?");
  expect(chat.turns.slice(2).map(({ messages }) => messages[0]!.content)).toEqual(["from alice", "from bob"]);
});

test("one start with an empty config undoes nothing", async () => {
  const config = { owner: ["telegram:alice"] };
  const chat = await startChat(config);
  await link(chat.alice.on("telegram"), chat.alice.on("discord"));
  for (const text of ["marker", "/dock discord"]) await chat.alice.on("telegram").says(text);
  await chat.restart({});
  await chat.restart(config);
  await chat.alice.on("telegram").says("and?");
  expect(lastPrompt(chat)).toContain("marker");
  expect(chat.alice.on("discord").lastReply).toBe("re: and?");
});

describe.each([
  ["owner", (accounts: string[]) => ({ owner: accounts })],
  ["identityLinks", (accounts: string[]) => ({ session: { identityLinks: accounts[0] ? { ann: accounts } : {} } })],
])("an account that leaves %s", (_, listing) => {
  async function withAccountBroughtIn() {
    const chat = await startChat(listing(["telegram:1", "discord:2"]));
    const [one, two, three] = ["telegram", "discord", "slack"].map((name, i) => chat.person(`${i + 1}`).on(name));
    await one.says("marker");
    await link(two, three);
    await three.says("/dock slack:3");
    return { chat, one, two, three };
  }

  test.each([true, false])("takes along what it brought in, for good (source stored: %s)", async (isSourceStored) => {
    const { chat, one, three } = await withAccountBroughtIn();
    const { account, personId } = chat.store.records("links").get("slack:3") as any;
    if (!isSourceStored)
      await chat.store.commit({ records: [{ table: "links", id: account, value: { account, personId } }] });
    await chat.restart(listing(["telegram:1"]));
    expect(chat.logs.join()).toContain("discord:2, slack:3");
    await chat.restart(listing(["telegram:1", "discord:2"]));
    expect(await one.says("private")).toBe("re: private");
    await three.says("and?");
    expect(lastPrompt(chat)).not.toContain("marker");
  });

  test("as the last one, leaves nobody with the history", async () => {
    const { chat, three } = await withAccountBroughtIn();
    await chat.restart(listing([]));
    expect(chat.logs.join()).toContain("slack:3");
    expect(await three.says("/export")).not.toContain("marker");
  });

  test("does not get the replies that were waiting for it", async () => {
    const { chat, two } = await withAccountBroughtIn();
    chat.channel("discord").failNext(new SendError("passing", "Try later."));
    await two.sends("/export");
    await expect.poll(() => chat.logs.join()).toContain("will be tried again");
    await chat.restart(listing(["telegram:1"]));
    await chat.gateway.idle();
    expect(two.replies.join()).not.toContain("marker");
    expect(two.lastReply).toContain("no longer linked");
  });

  test("is not kept in by a link that it had before the config listed it", async () => {
    const { chat, three } = await withAccountBroughtIn();
    await chat.restart(listing(["telegram:1", "discord:2", "slack:3"]));
    await chat.restart(listing(["telegram:1", "discord:2"]));
    expect(await three.says("/export")).not.toContain("marker");
  });
});

test("someone linked with an account before it was made the owner stops being the owner with it", async () => {
  const chat = await startChat({ owner: ["slack:boss"] });
  await link(chat.alice.on("discord"), chat.alice.on("telegram"));
  await chat.restart({ owner: ["slack:boss", "telegram:alice"] });
  await chat.restart({ owner: ["slack:boss"] });
  for (const channel of ["telegram", "discord"])
    expect(await chat.alice.on(channel).says("/whoami")).not.toContain("the owner");
});
