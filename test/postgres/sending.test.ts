import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { FakeChannel } from "../../src/testing/index.ts";
import { startChat } from "../support/dialogue.ts";
import { eventually } from "../support/waiting.ts";
import { serverUrl } from "./support.ts";

async function gatewaysWithoutBots() {
  const agentId = randomUUID();
  const start = () => startChat({}, { channels: [], store: postgresStore({ url: serverUrl, agentId }) });
  return Promise.all([start(), start()]);
}

describe.skipIf(!serverUrl)("a gateway that has no bot of its own", () => {
  test.each(["default", "shop"])("sends through another gateway's bot %j", async (accountId) => {
    const [worker, other] = await gatewaysWithoutBots();
    const bot = new FakeChannel("telegram", { accountId });
    await other.gateway.connect(bot);
    await worker.gateway.send("telegram:1", "hi");
    await eventually(() => expect(bot.messages).toMatchObject([{ text: "hi" }]));
  });

  test("refuses a channel that no gateway has connected, and keeps a message for one that is away", async () => {
    const [worker, other] = await gatewaysWithoutBots();
    await other.gateway.connect(new FakeChannel("telegram"));
    await other.gateway.close();
    for (const act of ["send", "ask"])
      await expect(worker.gateway[act]("telegramm:1", "hi")).rejects.toThrow(
        /No bot is connected on "telegramm".*"telegram"/,
      );
    expect(await worker.store.lanes()).toEqual([]);
    await worker.gateway.send("telegram:1", "hi", { record: false });
    expect(await worker.store.lanes()).toHaveLength(1);
  });
});
