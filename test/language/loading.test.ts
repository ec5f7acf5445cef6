import { createGateway, memoryStore } from "hawser";
import { expect, onTestFinished, test, vi } from "vitest";

const loaded = vi.hoisted((): string[] => []);
vi.mock("intl-messageformat", (original) => (loaded.push("library"), original()));
vi.mock("../../src/commands/messages/en.ts", (original) => (loaded.push("en"), original()));
vi.mock("../../src/commands/messages/pt.ts", (original) => (loaded.push("pt"), original()));
vi.mock("../../src/commands/messages/zh-Hans.ts", (original) => (loaded.push("zh-Hans"), original()));

test("a plain turn loads no language, and a command only its reader's", async () => {
  const gateway = createGateway({ store: memoryStore(), api: false, agent: () => "ok" });
  onTestFinished(() => gateway.close());
  const sent = [];
  let host;
  await gateway.connect({
    channel: "plain",
    options: { dmPolicy: "open" },
    listen(given) {
      host = given;
    },
    send: async (_, { text }) => void sent.push(text),
  });
  async function say(text: string) {
    await host.receive({ id: text, text, locale: "pt-BR", origin: { chatType: "direct", peerId: "1", chatId: "1" } });
    await gateway.idle();
  }
  await say("oi");
  expect(loaded).toEqual([]);
  await say("/whoami");
  expect(sent).toEqual(["ok", "Você é plain:1."]);
  expect(loaded).toEqual(["pt", "library"]);
});
