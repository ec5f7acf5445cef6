// Adds sessions and slash commands to a Bolt app that already exists.
//   SLACK_BOT_TOKEN=xoxb-… SLACK_APP_TOKEN=xapp-… npx tsx examples/slack.ts
import { App } from "@slack/bolt";
import { createGateway } from "hawser";
import { slack } from "hawser/slack";

export const app = new App({
  token: process.env.SLACK_BOT_TOKEN,
  appToken: process.env.SLACK_APP_TOKEN,
  socketMode: true,
});

// The app's own listeners and commands keep working.
app.command("/ping", ({ ack }) => ack("pong"));
app.message(/^ping$/, async ({ say }) => {
  await say("pong");
});

export const gateway = createGateway({
  // Call your model here. `messages` is this conversation's history.
  agent: ({ text, messages }) => `You said "${text}". Messages so far: **${messages.length}**.`,
});
// `when` leaves "ping" to the listener above, so that it is not answered twice.
const result = await gateway.connect(slack(app, { dmPolicy: "open", when: ({ text }) => text !== "ping" }));
if (!result.ok) throw result.error;
await app.start();

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void app.stop().then(() => gateway.close()));
