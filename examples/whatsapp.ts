// A WhatsApp bot, through Chat SDK's adapter. It needs: npm install @chat-adapter/whatsapp
// The adapter reads WHATSAPP_ACCESS_TOKEN, WHATSAPP_APP_SECRET, WHATSAPP_PHONE_NUMBER_ID and WHATSAPP_VERIFY_TOKEN.
import { createWhatsAppAdapter } from "@chat-adapter/whatsapp";
import { serve } from "@hono/node-server";
import { createGateway } from "hawser";
import { chatSdk } from "hawser/chat-sdk";
import { Hono } from "hono";

const gateway = createGateway({ agent: ({ text }) => `You said: ${text}` });
const whatsapp = chatSdk(createWhatsAppAdapter(), { dmPolicy: "pairing" });
await gateway.connect(whatsapp);

const app = new Hono().all("/whatsapp", (c) => whatsapp.webhook(c.req.raw));
serve({ fetch: app.fetch, port: 8080, hostname: "127.0.0.1" });
