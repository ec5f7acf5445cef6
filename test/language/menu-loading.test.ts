import { createGateway, memoryStore } from "hawser";
import { FakeChannel } from "hawser/testing";
import { expect, onTestFinished, test, vi } from "vitest";

const held = vi.hoisted(() => ({ isLibraryLoaded: false, release() {} }));
vi.mock("intl-messageformat", (original) => ((held.isLibraryLoaded = true), original()));
vi.mock("../../src/commands/messages/pt.ts", async (original) => {
  await new Promise<void>((resolve) => (held.release = resolve));
  return original();
});

test("a reply does not wait for the menu's translations, and the menu does not load the message library", async () => {
  const gateway = createGateway({ store: memoryStore(), api: false, agent: () => "ok" });
  onTestFinished(() => gateway.close());
  const [telegram, discord] = ["telegram", "discord"].map((name) => new FakeChannel(name, { dmPolicy: "open" }));
  await Promise.all([gateway.connect(telegram), gateway.connect(discord)]);
  await telegram.deliver({ text: "hi", origin: { chatType: "direct", peerId: "1", chatId: "1" } });
  expect(await telegram.until(() => telegram.messages[0]?.text)).toBe("ok");
  expect(telegram.menu).toEqual([]);

  await vi.waitFor(() => {
    held.release();
    expect(telegram.menu.find(({ name }) => name === "dock-discord")?.description).toBe("Move my replies to Discord");
  }, 20_000);
  expect(held.isLibraryLoaded).toBe(false);
});
