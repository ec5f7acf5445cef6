import { expect, it } from "vitest";
import { Conversation } from "../../src/cli/chat/conversation.ts";
import { GatewayClient } from "../../src/server/client.ts";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newDatabase, serverUrl } from "../postgres/support.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { configuredStore } from "../../src/store/open.ts";
import { ChatUser } from "../../src/testing/chat-user.ts";
import { FakeChannel } from "../../src/testing/index.ts";
import { link } from "../support/dialogue.ts";
import { eventually } from "../support/waiting.ts";
import { running } from "./support.ts";

it.skipIf(!serverUrl)(
  "answers each terminal through its own gateway, when two share a database and a folder",
  async () => {
    const config = { store: { url: await newDatabase() } };
    const { stateDir, logs } = await running({ config });
    const other = await running({ config, stateDir });
    const chats = [1, 2].map(async (number) => {
      const client = new GatewayClient(JSON.parse(readFileSync(join(stateDir, `api/${number}.json`), "utf8")));
      const replies: string[] = [];
      const terminal = new Conversation(client, (line) => line.type === "message" && replies.push(line.text));
      for (let turn = 0; turn < 10; turn++) {
        await terminal.say(`${number}.${turn}`);
        expect(replies.splice(0)).toEqual([`re: ${number}.${turn}`]);
      }
    });
    await Promise.all(chats);
    expect([...logs, ...other.logs]).toEqual([]);
  },
);

it.skipIf(!serverUrl)("ends what an account brought in on every gateway, when one of them revokes it", async () => {
  const config = { owner: ["telegram:1"], store: { url: await newDatabase() } };
  const store = configuredStore(parseConfig(config), "unused");
  const [{ gateway }, { client }] = [await running({ config, store }), await running({ config })];
  const channel = new FakeChannel("telegram");
  await gateway.connect(channel);
  // Either gateway may take a job, so the test waits for the store to be empty.
  const idle = () => eventually(async () => expect(await store.lanes()).toEqual([]));
  const [one, two, three] = ["1", "2", "3"].map(
    (id) => new ChatUser(channel, { chatType: "direct", peerId: id, chatId: id }, id, idle),
  );
  await link(one, two);
  await link(two, three);
  await three.says("/dock telegram:3");
  expect(await client.call("revoke", { account: "telegram:2" })).toMatchObject({
    unlinked: ["telegram:2", "telegram:3"],
    undocked: true,
  });
  expect(await one.says("private")).toBe("re: private");
  expect(await three.says("hello")).toContain("pairing code");
});
