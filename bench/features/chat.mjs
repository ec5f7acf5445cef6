// What people do in a chat. Each run is by a new person, and its reply is checked.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { scriptedModel } from "../../dist/src/testing/index.js";
import { markdown, times, words } from "./texts.mjs";
import { freshGateway } from "./world.mjs";

const PNG_START = Buffer.from("89504e470d0a1a0a0000000d494844520000040000000300", "hex");
const PDF_START = Buffer.from("%PDF-1.7\n");

export async function expectReply(user, text, expected, extras) {
  // A text file counts as a reply.
  assert.match(await user.says(text, extras), expected);
}

export const says = (text, expected) => (_, user) => expectReply(user, text, expected);
const command = (text, expected, language) => [
  text,
  { prepare: (world) => world.regular({ language }), run: says(text, expected) },
];

/** The same command, from someone whose history is what grows. */
const longCommand = (text, expected, language) => [
  `${text}, long history`,
  {
    job: "input",
    prepare: (world) =>
      world.regular({ turns: 100 * world.scale, earlier: 5 * world.scale, earlierTurns: 10, language }),
    run: says(text, expected),
  },
];

/** A turn whose input, or whose agent's work, grows. */
export const turn = (agentFor, expected = /Done/) => ({
  job: "input",
  prepare: (world) => world.user(world.newId(), { agent: agentFor(world.scale, world) }),
  run: says("Go on.", expected),
});

const lookUp = (length, page) => ({ name: "lookUp", input: { length, page } });

/** Written at 400 characters a second, by the gateway's clock. */
const streamed = (channel, language) => [
  `streamed Markdown, ${language}, ${channel}`,
  {
    job: "input",
    setup: freshGateway,
    prepare(world) {
      const text = `${markdown(4000 * world.scale, language)}Done`;
      async function* agent() {
        for (let at = 0; at < text.length; at += 20) {
          yield text.slice(at, at + 20);
          await world.clock.advance(50);
        }
      }
      return world.user(world.newId(), { channel, agent });
    },
    run: says("Explain.", /Done/),
  },
];

export function attach(world, name, mimeType, data) {
  const ref = world.newId();
  world.channels.telegram.files.set(ref, data);
  return { ref, name, mimeType, bytes: data.length };
}

const picture = (world, bytes) => attach(world, "a.png", "image/png", Buffer.concat([PNG_START, randomBytes(bytes)]));
const reader = (world) => world.user(world.newId(), { agent: scriptedModel(() => "Done") });

/** An agent that says "Done" only if the request holds this text. */
export const expecting = (text) =>
  scriptedModel(({ messages }) => (JSON.stringify(messages).includes(text) ? "Done" : `"${text}" is missing.`));

const withFile = (fileFor) => ({
  job: "input",
  prepare: (world) => ({ user: reader(world), attachments: [fileFor(world)] }),
  run: (_, { user, attachments }) => expectReply(user, "What is this?", /Done/, { attachments }),
});

async function link(world, one) {
  const other = world.user(world.newId(), { channel: "discord" });
  const [offer] = /\/link \w{8}\b/.exec(await one.says("/link"));
  await other.says(offer);
  await one.says("/link confirm");
  await expectReply(other, "/link confirm", /Linked/);
  return one;
}

export const linked = async (world) => link(world, await world.regular());

export const CHAT = {
  ...Object.fromEntries([
    command("hello", /ok/),
    command("/new", /^New session on/),
    command("/reset", /^New session, still on/),
    command("/stop", /nothing/i),
    command("/undo", /^Took back/),
    command("/retry", /ok/),
    command("/status", /small/),
    command("/context detail", /history/i),
    command("/sessions", /resume/),
    command("/model", /small/),
    command("/resume 2", /Resumed/),
    command("/search zeppelin", /in none of your sessions/),
    command("/search warehouse", /In this session/, "english"),
    command("/name Trip", /Trip/),
    command("/export", /^# /),
    command("/compact", /^Compacted/),
    command("/model large", /large/),
    command("/think low", /low/),
    command("/usage on", /^Usage line: on/),
    command("/language pt", /ortugu/),
    command("/whoami", /telegram:/),
    command("/help", /\/new/),
    command("/start", /^Hello/),
    longCommand("hello", /ok/),
    longCommand("/status", /small/),
    longCommand("/context detail", /history/i),
    longCommand("/undo", /^Took back/),
    longCommand("/sessions", /resume/),
    longCommand("/search zeppelin", /in none of your sessions/),
    longCommand("/search warehouse", /In this session/, "english"),
    longCommand("/export", /^# /),
    longCommand("/compact", /^Compacted/),
    streamed("telegram", "english"),
    streamed("telegram", "chinese"),
    streamed("discord", "portuguese"),
    streamed("slack", "chinese"),
  ]),
  "/activation": {
    prepare: (world) => world.user("owner").in(world.newId()),
    run: says("/activation always", /^Activation: always/),
  },
  "/link": { prepare: (world) => world.regular(), run: link },
  "/unlink": { prepare: linked, run: says("/unlink", /^Unlinked/) },
  "/dock, a turn and /undock": {
    prepare: linked,
    async run(_, user) {
      await expectReply(user, "/dock-discord", /Docked/);
      await expectReply(user, "hello", /^$/);
      await expectReply(user, "/undock", /^Undocked/);
    },
  },
  "/forget": {
    async prepare(world) {
      const user = await world.regular();
      await user.says("/forget");
      return user;
    },
    run: async (_, user) => assert.match(await user.presses(user.buttons[0]), /erased/i),
  },
  "a question for approval": { run: async (world) => assert.ok((await world.withOpenApproval()).buttons.length) },
  "/approve": { prepare: (world) => world.withOpenApproval(), run: says("/approve", /Done/) },
  "/deny": { prepare: (world) => world.withOpenApproval(), run: says("/deny", /Done/) },
  "a button": {
    async prepare(world) {
      const buttons = times(10, (index) => ({ label: `Choice ${index}`, send: words(30) }));
      const user = world.user(world.newId(), { agent: () => ({ text: "Done", buttons }) });
      await user.says("Show me.");
      return user;
    },
    run: async (_, user) => assert.match(await user.presses("Choice 3"), /Done/),
  },
  "tools, side by side": turn((scale) => scriptedModel([{ calls: times(5 * scale, (n) => lookUp(1000, n)) }, "Done"])),
  "tools, one after another": turn((scale) =>
    scriptedModel([...times(scale, (n) => ({ calls: [lookUp(1000, n)] })), "Done"]),
  ),
  "a large tool result": turn((scale) => scriptedModel([{ calls: [lookUp(100_000 * scale, 0)] }, "Done"])),
  steps: turn((scale) => async ({ step }) => {
    for (let index = 0; index < 20 * scale; index++) await step(`step ${index}`, () => words(50));
    return "Done";
  }),
  state: turn((scale) => ({ state }) => {
    for (const { cart } of [state.session, state.person]) cart.push(...times(100 * scale, () => words(5)));
    return "Done";
  }),
  "a long Markdown answer": turn((scale) => {
    const text = `${markdown(20_000 * scale, "portuguese")}Done`;
    return () => text;
  }),
  "a file in the answer": turn((scale) => {
    const files = [{ name: "report.pdf", mimeType: "application/pdf", data: randomBytes(800_000 * scale) }];
    return () => ({ text: "Done", files });
  }),
  "a long message": {
    job: "input",
    prepare: (world) => ({ user: reader(world), text: words(4000 * world.scale, "chinese") }),
    run: (_, { user, text }) => expectReply(user, text, /Done/),
  },
  "a text file": withFile((world) => attach(world, "a.txt", "text/plain", Buffer.from(words(5000 * world.scale)))),
  "a picture": withFile((world) => picture(world, 400_000 * world.scale)),
  "a PDF": withFile((world) =>
    attach(world, "a.pdf", "application/pdf", Buffer.concat([PDF_START, randomBytes(400_000 * world.scale)])),
  ),
  "forwarded messages": {
    job: "input",
    prepare: (world) => ({
      user: world.user(world.newId(), { agent: expecting("Zeppelin") }),
      quotes: times(2 * world.scale, () => ({ kind: "forward", author: "Ann", text: `Zeppelin ${words(100)}` })),
    }),
    run: (_, { user, quotes }) => expectReply(user, "What is this?", /Done/, { quotes }),
  },
  "a room's talk, and then a mention": {
    job: "input",
    async run(world) {
      const [room, asker] = [world.newId(), world.user(world.newId(), { agent: expecting("Zeppelin") })];
      for (const talker of times(20 * world.scale, () => world.user().in(room)))
        await talker.sends(`Zeppelin ${words(20)}`, { addressed: false });
      await expectReply(asker.in(room), "What did I miss?", /Done/);
    },
  },
  "a stranger gets a code": { run: (world) => world.stranger() },
  "sub-agents": {
    job: "input",
    async run(world) {
      async function agent(turn) {
        if (turn.kind !== "chat") return "Found it.";
        for (let task = 0; task < world.scale; task++) await turn.spawn(`Look for ${task}.`);
        return "Done";
      }
      const user = world.user(world.newId(), { agent });
      await expectReply(user, "Go on.", /Done/);
      return user;
    },
    async check({ store, scale }, _, { key }) {
      assert.equal((await store.row(`agent:main:${key}`)).systemEvents.length, scale);
    },
  },
  "a turn after pictures": {
    job: "input",
    async prepare(world) {
      const user = reader(world);
      for (let count = 0; count < 2 * world.scale; count++)
        await user.says("Look.", { attachments: [picture(world, 200_000)] });
      return user;
    },
    run: says("Which is best?", /Done/),
  },
};
