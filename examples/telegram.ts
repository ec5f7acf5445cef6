// Adds sessions and slash commands to a grammY bot that already exists.
//   TELEGRAM_BOT_TOKEN=… npx tsx examples/telegram.ts
import { Bot } from "grammy";
import { createGateway } from "hawser";
import { telegram } from "hawser/telegram";

const bot = new Bot(process.env.TELEGRAM_BOT_TOKEN ?? "", { client: { apiRoot: process.env.TELEGRAM_API_ROOT } });

// The bot's own handlers and menu come first, and keep working.
bot.command("ping", (ctx) => ctx.reply("pong"));
await bot.api.setMyCommands([{ command: "ping", description: "Check that the bot is alive" }]);

const gateway = createGateway({
  // Call your model here. `messages` is this conversation's history.
  agent: ({ text, messages }) => `You said "${text}". Messages so far: **${messages.length}**.`,
});
const connection = await gateway.connect(telegram(bot, { dmPolicy: "open" }));
if (!connection.ok) throw connection.error;

process.once("SIGINT", () => void bot.stop());
process.once("SIGTERM", () => void bot.stop());
await bot.start();
await gateway.close();
