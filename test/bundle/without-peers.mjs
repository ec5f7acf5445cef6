// A host that reaches each part of Hawser that is loaded late. It has no top-level await, which CommonJS lacks.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createGateway } from "hawser";
import { postgresStore } from "hawser/postgres";
import { telegram } from "hawser/telegram";
import { FakeChannel } from "hawser/testing";
import { z } from "zod";

const rigs = JSON.parse(process.argv[2]);

async function main() {
  mkdirSync(".hawser/agents/main/sessions", { recursive: true });
  writeFileSync(".hawser/agents/main/sessions/sessions.json", "{ /* Edited by hand. */ }");
  const gateway = createGateway({
    config: {
      language: "pt",
      models: { providers: { rig: { baseUrl: rigs.model, models: [{ id: "echo" }] } } },
      cron: { jobs: [{ id: "yearly", schedule: "0 0 1 1 *", message: "Hello", to: "fake:1" }] },
    },
    tools: { time: { inputSchema: z.object({}), execute: () => "noon" } },
  });
  gateway.command("markup", () => "**bold** &copy;");
  const channel = new FakeChannel("fake", { dmPolicy: "open" });
  await gateway.connect(channel);
  async function say(text) {
    await channel.deliver({ origin: { chatType: "direct", peerId: "1", chatId: "1" }, text });
    await gateway.idle();
    return channel.messages.at(-1).text;
  }
  assert.equal(await say("hello #m1"), "re: m1");
  assert.match(await say("/markup"), /bold/);
  assert.match(await say("/status"), /rig\/echo/);

  const { origin } = new URL(await gateway.pageLink());
  const html = await (await fetch(origin)).text();
  const files = html.match(/(?<=(?:src|href)=")[^"#]+/g);
  assert.ok(files.some((name) => name.endsWith(".js")));
  for (const name of files) assert.equal((await fetch(new URL(name, origin))).status, 200, name);
  const authorization = `Bearer ${readFileSync(".hawser/api/metrics.token", "utf8").trim()}`;
  assert.match(await (await fetch(`${origin}/metrics`, { headers: { authorization } })).text(), /hawser_/);

  await assert.rejects(createGateway().ready, { code: "state-locked" });
  assert.match((await gateway.connect(telegram(rigs.telegram))).error.message, /npm install grammy/);
  await assert.rejects(createGateway({ store: postgresStore({ url: rigs.postgres }) }).ready, /npm install pg/);
  await gateway.close();
}

void main().then(() => console.log("done"));
