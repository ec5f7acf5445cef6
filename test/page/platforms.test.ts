// What the page shows of a message that came through a real SDK, from a loopback stand-in for its platform.
import { expect, it, onTestFinished } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { slack } from "../../adapters/slack/index.ts";
import { telegram } from "../../adapters/telegram/index.ts";
import { startDiscord } from "../rig/discord.mjs";
import { startSlack } from "../rig/slack.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { running } from "../server/support.ts";
import { eventually } from "../support/waiting.ts";
import { slowModel } from "./slow-model.ts";
import { button, logOf, newBrowser, onScreens, openSession, shows, view } from "./support.ts";

const DISCORD_USER = "100000000000000001";
const OPENED_TOPIC = { message_id: 11, date: 1, forum_topic_created: { name: "Trips", icon_color: 7322096 } };

const PLATFORMS = {
  telegram: {
    start: startTelegram,
    adapter: telegram,
    write: (rig, text) => rig.dm(101, text, { name: "José", username: "zeca" }),
    writeInRoom: (rig, text) =>
      rig.group(-1001, 101, `@rig_bot ${text}`, {
        name: "José",
        message: {
          chat: { id: -1001, type: "supergroup", title: "Family", is_forum: true },
          is_topic_message: true,
          message_thread_id: 11,
          reply_to_message: OPENED_TOPIC,
        },
      }),
    sender: "José",
    search: "@zeca",
    room: "Trips · Family",
  },
  discord: {
    start: startDiscord,
    adapter: discord,
    write: (rig, text) => rig.dm(DISCORD_USER, text),
    writeInRoom: (rig, text) => rig.group("500", DISCORD_USER, text, { mention: true, threadId: "501" }),
    sender: `user${DISCORD_USER}`,
    search: `@user${DISCORD_USER}`,
    room: "chat-501 · chat-500",
  },
  slack: {
    start: startSlack,
    adapter: slack,
    write: (rig, text) => rig.dm("U0ANN", text),
    writeInRoom: (rig, text) => rig.group("C0ROOM", "U0ANN", text, { mention: true }),
    sender: "userU0ANN",
    search: "slack:U0ANN",
    room: /thread [\d.]+ · general/,
  },
};

onScreens(
  (screen) => {
    it.each(Object.keys(PLATFORMS))(
      "admits a stranger from %s, and shows names and the provider's token counts",
      async (name) => {
        const { start, adapter, write, writeInRoom, sender, search, room } = PLATFORMS[name];
        const [rig, model] = [await start(), await slowModel()];
        onTestFinished(() => rig.close());
        const { gateway } = await running({ agent: undefined, config: model.config as never });
        await gateway.connect(adapter({ ...rig.config, groupPolicy: "open" }));
        await rig.ready;
        const page = await (await newBrowser(screen)).newPage();
        await page.goto(await gateway.pageLink());

        write(rig, "knock");
        const code = /\b[A-Z\d]{8}\b/.exec((await rig.next()).text.split("code")[1])![0];
        await view(page, "People");
        await shows(page, code);
        await button(page, /^Approve /).click();
        expect((await rig.next()).text).toContain("You are approved");

        // Slack's first direct message brings only an id. The name is looked up meanwhile, for the next.
        write(rig, "hello");
        await rig.next(({ text }) => text === "re: hello");
        write(rig, "slow");
        (await model.next()).end("Hello.", { prompt_tokens: 4321, completion_tokens: 7 });
        await rig.next(({ text }) => text === "Hello.");
        writeInRoom(rig, "and here?");
        await rig.next(({ text }) => text.includes("and here?"));
        await view(page, "Sessions");
        await openSession(page, room);
        await shows(logOf(page), new RegExp(`^${sender}$`));

        await page.getByRole("searchbox").fill(search);
        const names = page.getByRole("list", { name: "Sessions" }).locator(".name");
        await eventually(async () => expect(await names.allInnerTexts()).toEqual([sender]));
        await names.click();
        await shows(logOf(page), "4,321 tokens in, 7 out");
        await shows(page.getByRole("complementary"), "4,321 of 8,000 tokens (54%)");
        await view(page, "Overview");
        await shows(page, "6,789 in");
      },
    );
  },
  ["desktop"],
);
