// A bot in the middle of an ordinary day, with something of everything that the page can show.
import { z } from "zod";
import { HOUR, systemClock } from "../../src/base/clock.ts";
import { FakeChannel } from "../../src/testing/index.ts";
import { dm } from "../server/support.ts";
import { bot, type Screen } from "./support.ts";

const QUESTIONS = ["Do you ship to Porto?", "What are your opening hours?", "Can I change my address?"];
const CUSTOMERS = ["Amara", "Tomás", "Priya", "Jonas", "Mei", "Olena", "Kofi", "Sofia"];
const ORDER = `Your order **A-1042** left the warehouse this morning, and should arrive on *Thursday*.

| Item | Quantity | Price |
|---|--:|--:|
| Mooring line, 12 m | 2 | €58.00 |
| Stainless shackle | 4 | €19.60 |

You can [follow the parcel](https://example.com/track) with the code \`PT4471902\`.`;
const SCRIPT = `Use a cron job:

\`\`\`json5
cron: { jobs: [{ name: "report", cron: "0 9 * * 1-5", prompt: "Sum up yesterday's orders." }] }
\`\`\`

1. It runs at **09:00** on working days.
2. The answer follows your dock.`;

export async function scene(screen: Screen) {
  let behindMs = 0;
  const clock = { ...systemClock, now: () => Date.now() - behindMs };
  const execute = () => ({ order: "A-1042", status: "shipped", parcel: "PT4471902" });
  const tools = {
    lookUpOrder: { inputSchema: z.object({ order: z.string() }), execute },
    refund: { inputSchema: z.object({ order: z.string(), euros: z.number() }), needsApproval: true, execute },
  };
  const config = { owner: ["telegram:1"], session: { reset: { mode: "idle", idleMinutes: 2880 } } } as const;
  const started = await bot(screen, { clock, tools, config });
  const { gateway, hears, telegram, model } = started;
  const asked = async (message: object, ...steps: ((answer: any) => void)[]) => {
    model.holdNext(steps.length);
    await telegram.deliver(message as never);
    for (const step of steps) step(await model.next());
  };

  for (const [index, senderName] of CUSTOMERS.entries()) {
    behindMs = (21 - 2.6 * index) * HOUR;
    for (const question of QUESTIONS.slice(index % 3)) await hears(`20${index}`, question, { senderName });
  }
  behindMs = 2 * HOUR;
  await hears("204", "This one will fail");
  const inTopic = { chatType: "group", peerId: "5", chatId: "-1001234567890", topicId: "11" };
  await hears("5", QUESTIONS[1]!, {
    origin: inTopic,
    senderName: "Rui",
    chatName: "Sailing club",
    topicName: "Repairs",
    addressed: true,
  });

  behindMs = HOUR;
  await asked({ ...dm("207", "The shackle arrived bent. Can I have my money back?"), senderName: "Sofia" }, (answer) =>
    answer.call("refund", { order: "A-0977", euros: 4.9 }),
  );
  await gateway.idle();
  await gateway.send("telegram:101", "Did your parcel arrive well?", { at: new Date(Date.now() + 72 * HOUR) });

  behindMs = HOUR / 2;
  await asked(dm("1", "How do I get a report every morning?"), (answer) => answer.end(SCRIPT));
  await gateway.idle();
  const jose = { senderName: "José Silva", username: "zeca" };
  await hears("101", "Which rope suits a 9 m boat?", jose);
  await hears("101", "/new", jose);
  behindMs = HOUR / 20;
  await asked(
    { ...dm("101", "Where is my order A-1042?"), ...jose },
    (answer) => answer.call("lookUpOrder", { order: "A-1042" }),
    (answer) => answer.end(ORDER),
  );
  await gateway.idle();
  behindMs = 0;

  const discord = new FakeChannel("discord");
  await gateway.connect(discord);
  for (const [id, senderName] of [
    ["7", "Ann"],
    ["8", "Bob"],
    ["9", "Cem"],
  ])
    await discord.deliver({ ...dm(id!, "hello"), senderName });
  const { pending } = await started.client.call<any>("pairings");
  await started.client.call("approve", { code: pending[0].code });
  gateway.command("receipt", () => ({
    text: "Here is last week's receipt.",
    files: [{ name: "receipt-A-1042.pdf", mimeType: "application/pdf", data: Buffer.alloc(48_000) }],
    buttons: [
      { label: "Send it by mail", send: "Mail it to me" },
      { label: "Open the shop", url: "https://example.com/" },
    ],
  }));
  await gateway.idle();
  await asked({ ...dm("101", "Thanks! Can I still add a fender?"), ...jose }, (answer) =>
    answer.write("That parcel has already left, but I can send a fender separately with free"),
  );
  return started;
}
