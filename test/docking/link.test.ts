import { describe, expect, test } from "vitest";
import { ALICE_LINKED, keysOf, lastPrompt, link, linkCode, slowAgent, startChat } from "../support/dialogue.ts";

const SCOPES = [undefined, "per-peer", "per-channel-peer", "per-account-channel-peer"] as const;

async function twoAccounts(config = {}, options = {}) {
  const chat = await startChat(config, options);
  return { chat, one: chat.person("1").on("telegram"), two: chat.person("2").on("discord") };
}

describe.each(SCOPES)("under dmScope %s", (dmScope) => {
  test("linked accounts share one session, and others stay apart", async () => {
    const chat = await startChat({ session: { ...ALICE_LINKED, dmScope } });
    await chat.alice.on("telegram").says("marker");
    await chat.alice.on("discord").says("what was it?");
    expect(lastPrompt(chat)).toContain("marker");
    await chat.bob.on("discord").says("what was it?");
    expect(lastPrompt(chat)).not.toContain("marker");
  });

  test("a link added to the config carries the newest session over, and the other stays resumable", async () => {
    const { chat, one, two } = await twoAccounts({ session: { dmScope } });
    await two.says("older");
    await chat.clock.advance("1m");
    await one.says("newer");
    await chat.restart({ session: { ...ALICE_LINKED, dmScope } });
    expect(await keysOf(chat)).toEqual(["agent:main:direct:alice"]);
    await two.says("and?");
    expect(chat.turns.at(-1)!.messages.map(({ content }) => content)).toEqual(["newer", "re: newer", "and?"]);
    expect(await two.says("/resume")).toBe("Resumed: older");
  });

  test("/link joins the history, and after /unlink the removed account sees none of it", async () => {
    const { chat, one, two } = await twoAccounts({ session: { dmScope } });
    await one.says("marker");
    expect(await link(one, two)).toContain("Linked with telegram:1");
    await two.says("what was it?");
    expect(lastPrompt(chat)).toContain("marker");
    await one.says("/dock-discord");
    expect(await two.says("/unlink")).toContain("starts afresh");
    for (const text of ["/sessions", "/resume", "/export", "hello"])
      expect(await two.says(text)).not.toContain("marker");
    expect(lastPrompt(chat)).not.toContain("marker");
    expect(await one.says("still there?")).toBe("re: still there?");
    expect(lastPrompt(chat)).toContain("marker");
  });

  test("a new owner's conversation follows them", async () => {
    const { chat, one } = await twoAccounts({ session: { dmScope } });
    await one.says("marker");
    await chat.restart({ owner: ["telegram:1"], session: { dmScope } });
    await one.says("and?");
    expect(lastPrompt(chat)).toContain("marker");
    expect(await keysOf(chat)).toEqual([dmScope ? "agent:main:direct:owner" : "agent:main:main"]);
  });
});

test("a stranger whose id becomes a link's name keeps their own history", async () => {
  const chat = await startChat({ session: { dmScope: "per-peer" } });
  const stranger = chat.person("carol").on("slack");
  await stranger.says("stranger's marker");
  await chat.person("1").on("telegram").says("linked marker");
  await chat.restart({ session: { dmScope: "per-peer", identityLinks: { carol: ["telegram:1"] } } });
  await chat.person("1").on("telegram").says("and?");
  expect(chat.turns.at(-1)!.messages[0]!.content).toBe("linked marker");
  expect(await chat.person("1").on("telegram").says("/sessions")).not.toContain("stranger");
  await stranger.says("and?");
  expect(chat.turns.at(-1)!.messages[0]!.content).toBe("stranger's marker");
});

test("each side is shown the other, and that all history will be shared", async () => {
  const { one, two } = await twoAccounts();
  await two.says(`/link ${(await linkCode(one)).toLowerCase()}`);
  expect(one.lastReply).toMatch(/Link this account with discord:2[^]*All history will be shared/);
  expect(two.lastReply).toMatch(/Link this account with telegram:1[^]*All history will be shared/);
});

describe("nothing is linked by", () => {
  const linksOf = ({ store }: Awaited<ReturnType<typeof startChat>>) => store.records("links").size;

  test("one side's confirmation, however often", async () => {
    const { chat, one, two } = await twoAccounts();
    await two.says(`/link ${await linkCode(one)}`);
    await two.says("/link confirm");
    expect(await two.says("/link confirm")).toContain("Nothing is linked until telegram:1");
    expect(await chat.bob.on("slack").says("/link confirm")).toContain("no link to confirm");
    expect(linksOf(chat)).toBe(0);
  });

  test("an expired code, or a confirmation that comes too late", async () => {
    const { chat, one, two } = await twoAccounts();
    const code = await linkCode(one);
    await chat.clock.advance("10m");
    expect(await two.says(`/link ${code}`)).toContain("wrong, used or expired");
    await two.says(`/link ${await linkCode(one)}`);
    await one.says("/link confirm");
    await chat.clock.advance("10m");
    expect(await two.says("/link confirm")).toContain("no link to confirm");
    expect(linksOf(chat)).toBe(0);
  });

  test("a code used twice, even at the same moment", async () => {
    const { chat, one, two } = await twoAccounts();
    const code = await linkCode(one);
    await Promise.all([two, chat.bob.on("slack")].map((seat) => seat.says(`/link ${code}`)));
    expect(
      [two.lastReply, chat.bob.on("slack").lastReply].filter((reply) => reply!.includes("wrong, used or expired")),
    ).toHaveLength(1);
  });

  test("guessing", async () => {
    const { one, two } = await twoAccounts();
    const code = await linkCode(one);
    for (let guess = 0; guess < 5; guess++) expect(await two.says(`/link AAAAAAA${guess}`)).toContain("wrong");
    expect(await two.says(`/link ${code}`)).toContain("too many wrong codes");
  });

  test("an account that is not admitted", async () => {
    const { chat, one, two } = await twoAccounts({ channels: { discord: { dmPolicy: "pairing" } } });
    expect(await two.says(`/link ${await linkCode(one)}`)).toContain("hawser pairing approve");
    await one.says("/link confirm");
    expect(await two.says("/link confirm")).toContain("not admitted");
    expect(linksOf(chat)).toBe(0);
  });

  test("two people whom the config lists apart", async () => {
    const { one, two } = await twoAccounts({
      owner: ["telegram:1"],
      session: { identityLinks: { bob: ["discord:2"] } },
    });
    expect(await two.says(`/link ${await linkCode(one)}`)).toContain("the operator must join them");
  });

  test("a confirmation given before the other side gained an account", async () => {
    const { chat, one, two } = await twoAccounts();
    const three = chat.person("3").on("slack");
    await link(two, three);
    await two.says(`/link ${await linkCode(one)}`);
    await one.says("/link confirm");
    await link(three, chat.bob.on("slack"));
    expect(await two.says("/link confirm")).toContain("Not linked");
  });
});

test("an account that the owner links becomes the owner's, and is out again after /unlink", async () => {
  const { chat, one, two } = await twoAccounts({
    owner: ["telegram:1"],
    channels: { discord: { dmPolicy: "allowlist" } },
  });
  await one.says("marker");
  await link(one, two);
  expect(two.replies[0]).toContain("discord:2 will become the owner's");
  await two.says("and?");
  expect(lastPrompt(chat)).toContain("marker");
  expect(await keysOf(chat)).toEqual(["agent:main:main"]);
  expect(await one.says("/unlink")).toContain("You can /unlink discord:2");
  await one.says("/unlink discord:2");
  expect(await two.says("hello?")).toBe("");
});

test("nobody unlinks another's account", async () => {
  const { chat, one, two } = await twoAccounts();
  await link(one, two);
  await link(chat.bob.on("telegram"), chat.bob.on("slack"));
  expect(await chat.bob.on("telegram").says("/unlink discord:2")).toContain("Name one of your accounts");
  expect(chat.store.records("links").size).toBe(4);
});

test("a turn that is running when its session is merged is answered once, in the merged session", async () => {
  const slow = slowAgent();
  const { chat, one, two } = await twoAccounts({}, slow);
  await one.says("marker");
  await two.says(`/link ${await linkCode(one)}`);
  await one.says("/link confirm");
  await two.sends("slow question");
  await two.asks("/link confirm");
  slow.release();
  await chat.gateway.idle();
  expect(two.replies.filter((reply) => reply === "re: slow question")).toHaveLength(1);
  expect(lastPrompt(chat)).toContain("marker");
  expect(await keysOf(chat)).toHaveLength(1);
});

test("a message that waits behind /unlink is answered outside the shared session", async () => {
  const slow = slowAgent();
  const { chat, one, two } = await twoAccounts({}, slow);
  await link(one, two);
  await one.sends("slow marker");
  await one.sends("/unlink discord:2");
  await two.sends("what was it?");
  slow.release();
  await two.hears("re: what was it?");
  expect(lastPrompt(chat)).not.toContain("marker");
});
