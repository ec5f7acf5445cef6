// Adds sessions and slash commands to a discord.js bot that already exists.
//   DISCORD_TOKEN=… npx tsx examples/discord.ts
import { Client, Events, GatewayIntentBits, Partials } from "discord.js";
import { createGateway } from "hawser";
import { discord } from "hawser/discord";

export const client = new Client({
  intents: [GatewayIntentBits.Guilds, GatewayIntentBits.GuildMessages, GatewayIntentBits.DirectMessages],
  partials: [Partials.Channel], // Without it, discord.js drops DMs.
  rest: { api: process.env.DISCORD_API_ROOT ?? "https://discord.com/api" },
});

// The bot's own handlers and commands keep working.
client.on(Events.Error, console.error);
client.once(Events.ClientReady, ({ application }) => {
  application.commands.create({ name: "ping", description: "Check that the bot is alive" }).catch(console.error);
});
client.on(Events.InteractionCreate, (interaction) => {
  if (!interaction.isChatInputCommand() || interaction.commandName !== "ping") return;
  interaction.reply("pong").catch(console.error);
});
client.on(Events.MessageCreate, (message) => {
  if (message.content === "ping") message.reply("pong").catch(console.error);
});

export const gateway = createGateway({
  // Call your model here. `messages` is this conversation's history.
  agent: ({ text, messages }) => `You said "${text}". Messages so far: **${messages.length}**.`,
});
// `when` leaves "ping" to the handler above, so that it is not answered twice.
const connecting = gateway.connect(
  discord(client, { dmPolicy: "open", when: (event) => !("content" in event && event.content === "ping") }),
);
await client.login(process.env.DISCORD_TOKEN);
const result = await connecting;
if (!result.ok) throw result.error;

// The client stops last, so that what people write while running turns finish is still stored.
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => void gateway.close().then(() => client.destroy()));
