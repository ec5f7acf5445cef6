import { expect, it } from "vitest";
import { Conversation } from "../../src/cli/chat/conversation.ts";
import { GatewayClient } from "../../src/server/client.ts";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newDatabase, serverUrl } from "../postgres/support.ts";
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
