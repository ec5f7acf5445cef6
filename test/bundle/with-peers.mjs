// A host with a bot on each platform. It stops when its input ends.
import { Bot } from "grammy";
import { createGateway } from "hawser";
import { discord } from "hawser/discord";
import { slack } from "hawser/slack";
import { telegram } from "hawser/telegram";

const rigs = JSON.parse(process.argv[2]);
const open = { dmPolicy: "open", streaming: { mode: "off" } };

async function main() {
  const gateway = createGateway({ agent: ({ text }) => `**${text}** &copy;` });
  const bot = new Bot(rigs.telegram.botToken, { client: { apiRoot: rigs.telegram.apiRoot } });
  for (const adapter of [
    telegram(bot, open),
    discord({ ...rigs.discord, ...open }),
    slack({ ...rigs.slack, ...open }),
  ]) {
    const result = await gateway.connect(adapter);
    if (!result.ok) throw result.error;
  }
  process.stdin.resume().on("end", () => void bot.stop());
  await bot.start({ onStart: () => console.log("ready") });
  await gateway.close();
}

void main();
