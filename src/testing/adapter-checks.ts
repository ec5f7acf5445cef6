import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import type { Adapter } from "../channel/adapter.ts";
import type { Incoming } from "../channel/envelope.ts";
import { SendError } from "../channel/send-error.ts";
import { channelOptionsSchema } from "../config/channel-schema.ts";
import { layOut } from "../markup/lay-out.ts";
import type { AdapterHarness, HarnessFile } from "./adapter-harness.ts";
import type { Trial } from "./adapter-trial.ts";

export interface Check {
  /** Without one of these, the check is skipped. */
  needs?: ("two users" | `harness.${keyof AdapterHarness}` | `adapter.${keyof Adapter}`)[];
  run(trial: Trial, adapter: Required<Adapter>, harness: Required<AdapterHarness>): void | Promise<void>;
}

const TEXT_FILE: HarnessFile = { name: "notes.txt", mimeType: "text/plain", data: Buffer.from("ünï 你好\n") };
/** Every byte is in it, so an adapter that treats it as text spoils it. */
const BINARY_FILE: HarnessFile = {
  name: "report.pdf",
  mimeType: "application/pdf",
  data: Uint8Array.from({ length: 256 }, (_, byte) => byte),
};

const BUTTONS = [
  { label: "Yes", payload: "hawser:yes" },
  { label: "Não", payload: `hawser:/deny "ã" <&>`.padEnd(63, "x") },
];

/** The gateway refuses a message without these. */
function assertIds({ id, origin: { peerId, chatId } }: Incoming): void {
  for (const each of [id, peerId, chatId]) assert.match(each, /\S/);
}

function failedSend(failure: "rate-limit" | "server-error" | "refusal", isRight: (error: unknown) => boolean): Check {
  return {
    needs: ["harness.failNextSend"],
    async run(trial, adapter, harness) {
      const to = await trial.openChat();
      await harness.failNextSend(failure);
      await assert.rejects(adapter.send(to, trial.outgoing("failed")), isRight);
      await adapter.send(to, trial.outgoing("next"));
      await trial.shows({ ann: ["next"] });
    },
  };
}

function sentFile(file: HarnessFile, text: string, ...needs: NonNullable<Check["needs"]>): Check {
  return {
    needs: ["adapter.sendFile", ...needs, "harness.files", "two users"],
    async run(trial, adapter, harness) {
      const to = await trial.openChat("ann");
      await trial.openChat("bob");
      await adapter.sendFile(to, { ...file, text, nonce: "contract-file" });
      const sent = await trial.until("the file to be shown to ann", async () => (await harness.files("ann"))[0]);
      assert.ok(Buffer.from(sent).equals(file.data), "the file's bytes have changed");
      assert.deepEqual(await harness.files("bob"), [], "bob got ann's file");
    },
  };
}

export const CHECKS: Record<string, Check> = {
  "has a legal name and options": {
    run(_, adapter) {
      assert.match(adapter.channel, /^[a-z][a-z0-9]*$/);
      channelOptionsSchema.parse(adapter.options ?? {});
    },
  },

  "hands over a direct message as plain JSON with no secret in it": {
    async run(trial, adapter) {
      const message = await trial.says("a < b && ünï 🙂");
      assert.equal(message.origin.chatType, "direct");
      assertIds(message);
      const stored = JSON.stringify(message, function (this: Record<string, unknown>, key, value: unknown) {
        const isJson = Object.is(this[key], value) && typeof value !== "function" && !(value instanceof Map);
        assert.ok(isJson, `${key} would not survive being stored`);
        return value;
      });
      for (const secret of adapter.secrets ?? []) assert.ok(!secret || !stored.includes(secret), "it holds a secret");
    },
  },

  "gives each message its own id, and one user one peer id": {
    async run(trial) {
      const [first, second] = [await trial.says("same"), await trial.says("same")];
      assert.notEqual(second.id, first.id, "two messages have one id");
      assert.equal(second.origin.peerId, first.origin.peerId, "one user has two peer ids");
    },
  },

  "tells two users apart": {
    needs: ["two users"],
    async run(trial) {
      const [ann, bob] = [await trial.says("same", "ann"), await trial.says("same", "bob")];
      assert.notEqual(
        bob.origin.peerId,
        ann.origin.peerId,
        "two users have one peer id, so they would share a session",
      );
      assert.notEqual(bob.id, ann.id, "two users' messages have one id, so the second would be dropped");
    },
  },

  "hands over every message of a burst": {
    needs: ["two users"],
    async run(trial, _, harness) {
      const texts = ["one", "two", "three", "four", "five"];
      await Promise.all(texts.map(async (text, i) => harness.write(text, i < 4 ? "ann" : "bob")));
      const messages = await Promise.all(texts.map((text) => trial.heard(text)));
      assert.equal(new Set(messages.map(({ id }) => id)).size, texts.length, "some of them have one id");
    },
  },

  "gives a redelivery the same id": {
    needs: ["harness.redeliver"],
    async run(trial, _, harness) {
      const first = await trial.says("once");
      await harness.redeliver();
      assert.equal((await trial.heard("once", 2)).id, first.id, "the redelivery has a new id");
    },
  },

  "acknowledges a message only if it was stored": {
    needs: ["harness.acknowledged"],
    async run(trial, _, harness) {
      await trial.says("stored");
      await trial.until("the stored message to be acknowledged", () => harness.acknowledged());
      trial.isDiskFull = true;
      await trial.says("not stored");
      assert.ok(!(await harness.acknowledged()), "receive() rejected, but the message was acknowledged");
    },
  },

  "refuses a forged message": {
    needs: ["harness.forge"],
    async run(trial, _, harness) {
      await harness.forge("forged", trial.nameOf("ann"));
      await trial.says("genuine");
      assert.ok(!trial.received.some(({ text }) => text === "forged"), "the forged message was handed over");
    },
  },

  "leaves commands to the gateway": {
    async run(trial, adapter) {
      await trial.says("!new model-b hello");
      await trial.says("/new model-b hello");
      const to = await trial.openChat();
      // If the adapter has begun an answer of its own, that must arrive before this one.
      await setImmediate();
      await adapter.send(to, trial.outgoing("only this"));
      await trial.shows({ ann: ["only this"] });
    },
  },

  "marks a mention in a room, removes it and answers there": {
    needs: ["harness.mention"],
    async run(trial, adapter, harness) {
      await harness.mention("in a room", trial.nameOf("ann"));
      const message = await trial.heard("in a room");
      assert.notEqual(message.origin.chatType, "direct");
      assertIds(message);
      assert.equal(message.addressed, true, "the mention is not marked as addressed");
      await adapter.send(trial.addressOf(message), trial.outgoing("answer"));
      await trial.shows({ room: ["answer"] });
    },
  },

  "tells a room's members apart, by the ids that their DMs have": {
    needs: ["harness.mention", "two users"],
    async run(trial, _, harness) {
      const rooms = new Set<string>();
      for (const user of ["ann", "bob"] as const) {
        const { peerId } = await trial.openChat(user);
        await harness.mention(`this is ${user}`, user);
        const { origin } = await trial.heard(`this is ${user}`);
        assert.equal(origin.peerId, peerId, `${user} has another peer id in the room, so access rules would miss it`);
        rooms.add(origin.chatId);
      }
      assert.equal(rooms.size, 1, "one room has two chat ids");
    },
  },

  "sends in order, formatted or plain": {
    async run(trial, adapter) {
      const to = await trial.openChat();
      await adapter.typing?.(to);
      await adapter.send(to, trial.outgoing("first"));
      await adapter.send(to, trial.outgoing("second", true));
      await trial.shows({ ann: ["first", "second"] });
    },
  },

  "answers the person who wrote, and nobody else": {
    needs: ["two users"],
    async run(trial, adapter) {
      const [ann, bob] = [await trial.openChat("ann"), await trial.openChat("bob")];
      await adapter.send(ann, trial.outgoing("for ann"));
      await adapter.send(bob, trial.outgoing("for bob"));
      await trial.shows({ ann: ["for ann"], bob: ["for bob"] });
    },
  },

  "sends to a user by id alone": {
    async run(trial, adapter) {
      const { channel, accountId, chatType, peerId = "" } = await trial.openChat();
      if (trial.nameOf("bob")) await trial.openChat("bob");
      assert.equal(adapter.chatTypeOf?.(peerId) ?? "direct", "direct");
      await adapter.send({ channel, accountId, chatType, peerId }, trial.outgoing("by id"));
      await trial.shows({ ann: ["by id"] });
    },
  },

  "has a format whose longest messages the platform takes": {
    async run(trial, adapter) {
      const to = await trial.openChat();
      const chunks = layOut(`**mark** \`a < b\` ${"mark ".repeat(2000)}`, adapter.format, false);
      for (const { text } of chunks) await adapter.send(to, trial.outgoing(text));
      await trial.shows({ ann: chunks.map(() => "mark") });
    },
  },

  "edits a message in place, even to the same text": {
    needs: ["adapter.edit"],
    async run(trial, adapter) {
      const to = await trial.openChat();
      const id = await adapter.send(to, trial.outgoing("draft"));
      assert.ok(id, "an adapter that edits must return the message's id from send()");
      await adapter.send(to, trial.outgoing("later"));
      await adapter.edit(to, id, trial.outgoing("final"));
      await adapter.edit(to, id, trial.outgoing("final"));
      await trial.shows({ ann: ["final", "later"] });
    },
  },

  "removes a message": {
    needs: ["adapter.remove"],
    async run(trial, adapter) {
      const to = await trial.openChat();
      await adapter.send(to, trial.outgoing("kept"));
      const id = await adapter.send(to, trial.outgoing("draft"));
      assert.ok(id, "an adapter that removes must return the message's id from send()");
      await adapter.send(to, trial.outgoing("later"));
      await adapter.remove(to, id);
      await trial.shows({ ann: ["kept", "later"] });
    },
  },

  "draws buttons, and hands over each press as the presser's message": {
    needs: ["adapter.maxButtons", "harness.press", "two users"],
    async run(trial, adapter, harness) {
      const to = await trial.openChat("ann");
      await trial.openChat("bob");
      const buttons = BUTTONS.slice(-adapter.maxButtons);
      await adapter.send(to, { ...trial.outgoing("Go on?"), buttons });
      await trial.shows({ ann: ["Go on?"] });
      const { label, payload } = buttons.at(-1)!;
      for (const times of [1, 2]) {
        await harness.press(label, "ann");
        const what = `receive() to be called with the button ${JSON.stringify(payload)}`;
        const press = await trial.until(what, () => trial.received.filter((m) => m.button === payload)[times - 1]);
        assert.equal(press.origin.peerId, to.peerId, "the press is not from the presser");
        assert.equal(trial.received.filter(({ id }) => id === press.id).length, 1, "a press needs an id of its own");
      }
    },
  },

  "sends a text file": sentFile(TEXT_FILE, TEXT_FILE.data.toString()),

  "sends any file whole": sentFile(BINARY_FILE, "", "adapter.maxFileBytes"),

  "describes an attachment, and downloads it later": {
    needs: ["adapter.download", "harness.attach"],
    async run(trial, adapter, harness) {
      await harness.attach(BINARY_FILE, trial.nameOf("ann"));
      const found = await trial.until(
        "an attachment",
        () => trial.received.find((m) => m.attachments)?.attachments?.[0],
      );
      assert.equal(found.mimeType, BINARY_FILE.mimeType);
      for (const secret of adapter.secrets ?? [])
        assert.ok(!secret || !found.ref.includes(secret), "it holds a secret");
      const response = await adapter.download(JSON.parse(JSON.stringify(found)) as typeof found, trial.signal);
      assert.ok(Buffer.from(await response.arrayBuffer()).equals(BINARY_FILE.data), "the file's bytes have changed");
    },
  },

  "publishes commands": {
    needs: ["adapter.publishCommands"],
    run: (_, adapter) =>
      adapter.publishCommands([
        { name: "new", description: "Start afresh", usage: "[model]", choices: ["fast"] },
        { name: "dock-web", description: "Move replies" },
      ]),
  },

  "reports a rate limit with its wait, and does not retry": failedSend(
    "rate-limit",
    (error) => error instanceof SendError && error.kind === "passing" && (error.retryAfterMs ?? 0) > 0,
  ),

  "reports a server error as passing, and does not retry": failedSend(
    "server-error",
    (error) => !(error instanceof SendError) || error.kind === "passing",
  ),

  "reports a refusal as final": failedSend("refusal", (error) => error instanceof SendError && error.kind === "final"),
};
