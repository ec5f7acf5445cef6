import { describe, expect, it, vi } from "vitest";
import { SendError } from "../../src/channel/index.ts";
import { adapterContract } from "../../src/testing/index.ts";
import { TOKEN, toy } from "./toy.ts";

/** The toy's adapter with some members replaced. */
const replacing = (members) => () => {
  const harness = toy();
  return { ...harness, adapter: { ...harness.adapter, ...members(harness.adapter) } };
};

/** The toy's adapter, which changes each message before it hands it over, or drops it. */
const handingOver = (change) =>
  replacing((right) => ({
    listen(host) {
      const receive = async (message) => {
        const changes = change(message, right);
        return changes ? host.receive({ ...message, ...changes }) : "ignored";
      };
      right.listen({ receive });
    },
  }));

/** The toy's adapter, which sends to whoever wrote last when `isLost` says so. */
const toLastWriter = (isLost) =>
  replacing((right) => {
    let last;
    return {
      listen: (host) => right.listen({ receive: (message) => ((last = message.origin), host.receive(message)) }),
      send: (to, message) => right.send(isLost(to) ? last : to, message),
    };
  });

const failingWith = (handle) =>
  replacing((right) => ({ send: (to, message) => right.send(to, message).catch(() => handle(right, to, message)) }));

const changingLatest = replacing((right) => {
  let latest;
  return {
    send: async (to, message) => (latest = await right.send(to, message)),
    edit: (to, _, message) => right.edit(to, latest, message),
    remove: (to) => right.remove(to, latest),
  };
});

function droppingWhileBusy() {
  let isBusy = false;
  return handingOver(() => !isBusy && ((isBusy = true), setImmediate(() => (isBusy = false)), {}))();
}

let counter = 0;
const NOT_SHOWN = "Gave up waiting for the platform to show";

/** By the start of a check's name: an adapter that breaks its rule, and what the check says of it. */
const BROKEN: [check: string, flaw: string, harness: () => any, complaint: string | RegExp][] = [
  ["has a legal name", "has a capital in its name", replacing(() => ({ channel: "Toy" })), "did not match"],
  ["hands over a direct", "leaks its token", handingOver(() => ({ replyHandle: TOKEN })), "holds a secret"],
  ["hands over a direct", "passes a Date", handingOver(() => ({ sentAt: new Date() })), "would not survive"],
  ["gives each message", "uses the text as the id", handingOver(({ text }) => ({ id: text })), "have one id"],
  [
    "tells two users apart",
    "calls everyone the same",
    handingOver(({ origin }) => ({ origin: { ...origin, peerId: "user" } })),
    "share a session",
  ],
  ["hands over every message", "drops messages while it is busy", droppingWhileBusy, 'called with "two"'],
  ["gives a redelivery", "invents ids", handingOver(() => ({ id: String(++counter) })), "has a new id"],
  ["acknowledges", "ignores a failed store", () => toy({ ignoresFailedStore: true }), "was acknowledged"],
  ["refuses a forged", "checks no token", () => toy({ trustsAnyone: true }), "forged message was handed over"],
  [
    "leaves commands",
    "answers commands itself",
    handingOver(({ origin }, right) => (right.send(origin, { text: "Done" }), {})),
    NOT_SHOWN,
  ],
  ["leaves commands", "swallows slash commands", handingOver(({ text }) => !text.startsWith("/") && {}), '"/new'],
  [
    "leaves commands",
    "answers commands itself, without waiting for the send",
    handingOver(({ origin, text }, right) => {
      if (text.includes("new")) setImmediate(() => right.send(origin, { text: "Done" }));
      return {};
    }),
    NOT_SHOWN,
  ],
  [
    "tells a room's members apart",
    "takes the room for the sender",
    handingOver(({ origin }) => ({ origin: { ...origin, peerId: origin.chatId } })),
    "another peer id",
  ],
  [
    "tells a room's members apart",
    "takes the sender for the room",
    handingOver(({ origin }) => ({ origin: { ...origin, chatId: origin.peerId } })),
    "two chat ids",
  ],
  [
    "marks a mention",
    "gives a room a number for an id",
    handingOver(({ origin }) => ({ origin: { ...origin, chatId: 7 } })),
    "type string",
  ],
  ["edits a message", "edits whatever it sent last", changingLatest, NOT_SHOWN],
  ["removes a message", "removes whatever it sent last", changingLatest, NOT_SHOWN],
  ["marks a mention", "marks nothing", handingOver(() => ({ addressed: undefined })), "not marked"],
  [
    "marks a mention",
    "answers a room in private",
    replacing((right) => ({ send: ({ peerId }, message) => right.send({ peerId }, message) })),
    NOT_SHOWN,
  ],
  [
    "sends in order",
    "drops plain messages",
    replacing((right) => ({ send: async (to, message) => message.plain || right.send(to, message) })),
    NOT_SHOWN,
  ],
  ["answers the person", "answers whoever wrote last", toLastWriter(() => true), NOT_SHOWN],
  [
    "answers the person",
    "sends every reply to the other person",
    replacing((right) => ({
      send: (to, message) => right.send({ peerId: to.peerId === "ann" ? "bob" : "ann" }, message),
    })),
    NOT_SHOWN,
  ],
  ["sends to a user by id", "guesses the chat", toLastWriter(({ chatId }) => !chatId), NOT_SHOWN],
  ["has a format", "overstates the limit", replacing(() => ({ format: { maxLength: 600 } })), "too long"],
  [
    "edits a message",
    "sends an edit anew",
    replacing((right) => ({ edit: (to, _, message) => right.send(to, message) })),
    NOT_SHOWN,
  ],
  ["removes a message", "removes nothing", replacing(() => ({ async remove() {} })), NOT_SHOWN],
  [
    "draws buttons",
    "cuts payloads short",
    handingOver(({ button }) => ({ button: button?.slice(0, 32) })),
    "with the button",
  ],
  [
    "draws buttons",
    "gives presses the id of the bot's message",
    handingOver(({ button }) => (button ? { id: "card" } : {})),
    "an id of its own",
  ],
  [
    "sends a text file",
    "sends files to everyone",
    replacing((right) => ({
      sendFile: (_, file) => Promise.all(["ann", "bob"].map((peerId) => right.sendFile({ peerId }, file))),
    })),
    "bob got ann's file",
  ],
  [
    "sends any file",
    "sends a file's text",
    replacing((right) => ({ sendFile: (to, { text }) => right.sendFile(to, { data: Buffer.from(text) }) })),
    "bytes have changed",
  ],
  [
    "describes an attachment",
    "decodes what it downloads",
    replacing((right) => ({ download: async (file) => new Response(await (await right.download(file)).text()) })),
    "bytes have changed",
  ],
  [
    "publishes commands",
    "expects choices for every command",
    replacing(() => ({ publishCommands: async (commands) => commands.map(({ choices }) => choices.join()) })),
    "join",
  ],
  [
    "reports a rate limit",
    "leaves out the wait",
    failingWith(() => Promise.reject(new SendError("passing", "429"))),
    "validation function",
  ],
  [
    "reports a server error",
    "retries by itself",
    failingWith((right, to, message) => right.send(to, message)),
    "Missing expected rejection",
  ],
  ["reports a refusal", "swallows errors", failingWith(() => {}), "Missing expected rejection"],
];

describe("a right adapter", () => {
  const never = { skip: (reason) => expect.unreachable(reason) };
  for (const { name, run } of adapterContract(toy)) it(name, () => run(never));
});

describe("a broken adapter", () => {
  it.each(BROKEN)('fails "%s…" if it %s', async (start, _, harness, complaint) => {
    const check = adapterContract(harness, { patienceMs: 20 }).find(({ name }) => name.startsWith(start))!;
    await expect(check.run()).rejects.toThrow(complaint);
  });

  it("exists for every check", () => {
    const names = adapterContract(toy).map(({ name }) => name);
    expect(names.filter((name) => !BROKEN.some(([start]) => name.startsWith(start)))).toEqual([]);
  });

  it("fails if its exclusive work outlives its signal", async () => {
    const harness = replacing(() => ({ listen: (host) => host.exclusively(() => new Promise(() => {})) }));
    await expect(adapterContract(harness, { patienceMs: 20 })[0]!.run()).rejects.toThrow("exclusive work to end");
  });
});

describe("a harness for one user, as written for 0.1", () => {
  function oneUser() {
    const { adapter, write, forge, shown } = toy();
    return {
      adapter: { channel: adapter.channel, format: adapter.format, listen: adapter.listen, send: adapter.send },
      write: (text, token = TOKEN) => (token === TOKEN ? write : forge)(text, "ann"),
      shown: () => shown("ann"),
    };
  }
  const twoUsers = adapterContract(oneUser).find(({ name }) => name === "tells two users apart")!;

  it("passes what it can run, and skips the rest with the reason", async () => {
    const passed: string[] = [];
    const skipped: Record<string, string> = {};
    for (const { name, run } of adapterContract(oneUser)) {
      await run({ skip: (reason) => (skipped[name] = reason) });
      if (!skipped[name]) passed.push(name);
    }
    expect(passed).toHaveLength(7);
    expect(skipped).toMatchObject({
      "answers the person who wrote, and nobody else": "needs two users: write(text, user) and shown(user)",
      "gives a redelivery the same id": "needs harness.redeliver",
      "publishes commands": "needs adapter.publishCommands",
    });
  });

  it("skips through Mocha's `this`, and asks for no `done` callback", async () => {
    const skip = vi.fn();
    await twoUsers.run.call({ skip });
    expect([skip.mock.calls.length, twoUsers.run.length]).toEqual([1, 0]);
  });

  it("warns where the runner cannot skip", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    await twoUsers.run();
    expect(warn.mock.calls).toEqual([[expect.stringContaining('SKIPPED, not passed: "tells two users apart"')]]);
    warn.mockRestore();
  });
});
