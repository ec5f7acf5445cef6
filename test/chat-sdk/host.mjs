// A program with a Telegram bot and one bridged adapter, on the built package: node host.mjs <settings as JSON>
import { once } from "node:events";
import { serve } from "@hono/node-server";
import { createGateway } from "hawser";
import { chatSdk } from "hawser/chat-sdk";
import { telegram } from "hawser/telegram";
import { sdkAdapter } from "../rig/chat-sdk/adapters.mjs";

const { platform, sdkConfig, telegramConfig, stateDir, hangsOn } = JSON.parse(process.argv[2]);
const policy = { dmPolicy: "open", streaming: { mode: "off" } };

function agent({ text, messages }) {
  if (text === hangsOn) return new Promise(() => {});
  const said = messages.filter(({ role }) => role === "user").map(({ content }) => /\S+$/.exec(content)[0]);
  return `heard ${said.join(" ")}`;
}

const gateway = createGateway({ stateDir, agent, api: false });
const channel = chatSdk(await sdkAdapter(platform, sdkConfig), policy);
await Promise.all([gateway.connect(channel), gateway.connect(telegram({ ...telegramConfig, ...policy }))]);
const server = serve({ fetch: channel.webhook, port: 0, hostname: "127.0.0.1" });
await once(server, "listening");
process.send(server.address().port);
