import { SendError } from "hawser";
import { describe, expect, test } from "vitest";
import { ALICE_LINKED, slowAgent, startChat } from "../support/dialogue.ts";

const linked = { session: ALICE_LINKED };

test.each(["/dock-discord", "/dock_discord", "/dock discord", "!DOCK Discord"])(
  "%s moves the replies",
  async (command) => {
    const chat = await startChat(linked);
    const { alice } = chat;
    await alice.on("telegram").says("hello");
    expect(await alice.on("telegram").says(command)).toContain("Docked");
    expect(await alice.on("telegram").says("and the weather?")).toBe("");
    expect(alice.on("discord").lastReply).toBe("re: and the weather?");
    expect(chat.turns[1]!.session).toEqual(chat.turns[0]!.session);
    expect(await chat.store.row("agent:main:direct:alice")).toMatchObject({
      lastChannel: "discord",
      lastTo: "discord:2",
    });
  },
);

test("a dock covers the running turn and other apps, lasts through resets and restarts, and ends with /undock", async () => {
  const slow = slowAgent();
  const chat = await startChat(linked, slow);
  const [telegram, discord, slack] = ["telegram", "discord", "slack"].map((channel) => chat.alice.on(channel));
  await telegram!.sends("slow one");
  await telegram!.asks("/dock-discord");
  slow.release();
  await discord!.hears("re: slow one");
  await telegram!.says("/new");
  await chat.restart();
  await slack!.says("two");
  expect(discord!.lastReply).toBe("re: two");
  expect(await slack!.says("/status")).toContain("Replies go to Discord");
  await slack!.says("/undock");
  expect(await telegram!.says("three")).toBe("re: three");
});

test("a third party's channel can be docked to", async () => {
  const { alice } = await startChat(
    { session: { identityLinks: { alice: ["irc:Al", "matrix:@al:example.org"] } } },
    { channels: ["irc", "matrix"] },
  );
  await alice.on("irc").says("/dock-matrix");
  await alice.on("irc").says("hi");
  expect(alice.on("matrix").lastReply).toBe("re: hi");
});

describe("nothing changes, and the reply says why, for", () => {
  test("an unlinked sender", async () => {
    const { bob } = await startChat(linked);
    expect(await bob.on("telegram").says("/dock-discord")).toContain("no linked account on Discord. Send /link");
    expect(await bob.on("telegram").says("hi")).toBe("re: hi");
  });

  test("a channel that is not connected", async () => {
    const { alice } = await startChat(linked, { channels: ["telegram"] });
    expect(await alice.on("telegram").says("/dock-discord")).toContain("Discord is not connected");
    expect(await alice.on("telegram").says("hi")).toBe("re: hi");
  });

  test("a room", async () => {
    const { alice } = await startChat({ ...linked, owner: ["telegram:1"] });
    expect(await alice.on("telegram").in("-1").says("/dock-discord")).toContain("only in a direct message");
    await alice.on("telegram").says("/dock-discord");
    expect(await alice.on("telegram").in("-1").says("hi")).toBe("re: hi");
  });

  test("a target that is not admitted", async () => {
    const { alice } = await startChat({ ...linked, channels: { discord: { dmPolicy: "allowlist" } } });
    expect(await alice.on("telegram").says("/dock-discord")).toContain("not admitted");
    expect(await alice.on("telegram").says("hi")).toBe("re: hi");
    expect(alice.on("discord").replies).toEqual([]);
  });

  test("a greeting that fails", async () => {
    const chat = await startChat(linked);
    chat.channel("discord").failNext(new SendError("final", "DMs are closed"));
    expect(await chat.alice.on("telegram").says("/dock-discord")).toContain("(DMs are closed)");
    expect(await chat.alice.on("telegram").says("hi")).toBe("re: hi");
  });
});

describe("a reply comes back to its origin with a note when the dock", () => {
  test("fails for good", async () => {
    const chat = await startChat(linked);
    await chat.alice.on("telegram").says("/dock-discord");
    chat.channel("discord").failNext(new SendError("final", "blocked"));
    expect(await chat.alice.on("telegram").says("hi")).toMatch(/dock on Discord: blocked\..*\n\nre: hi/);
  });

  test("is no longer admitted", async () => {
    const chat = await startChat(linked);
    await chat.alice.on("telegram").says("/dock-discord");
    await chat.restart({ ...linked, channels: { discord: { dmPolicy: "disabled" } } });
    expect(await chat.alice.on("telegram").says("hi")).toMatch(/no longer admitted[^]*re: hi/);
  });

  test("leaves the person while the reply waits to be sent", async () => {
    const chat = await startChat(linked);
    const [telegram, discord] = [chat.alice.on("telegram"), chat.alice.on("discord")];
    await telegram.says("/dock-discord");
    chat.channel("discord").failNext(new Error("network down"));
    await telegram.sends("private");
    await chat.clock.advance(1);
    await chat.restart({ session: { identityLinks: { alice: ["telegram:1", "slack:U3"] } } });
    expect(await telegram.hears("re: private")).toContain("no longer linked");
    expect(discord.replies).toHaveLength(1);
  });
});

test("in a shared session one person's dock never carries another's replies", async () => {
  const { alice, bob } = await startChat({ session: { ...ALICE_LINKED, dmScope: "main" } });
  await alice.on("telegram").says("/dock-discord");
  expect(await bob.on("telegram").says("mine")).toBe("re: mine");
  expect(await bob.on("telegram").says("/undock")).toContain("not docked");
  expect(alice.on("discord").replies).toHaveLength(1);
});
