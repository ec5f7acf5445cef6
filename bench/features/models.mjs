// The built-in agent: a provider and a transcription server on loopback, and a CLI backend.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { attach, expectReply } from "./chat.mjs";
import { words } from "./texts.mjs";

const OGG_START = Buffer.concat([Buffer.from("OggS"), Buffer.alloc(24), Buffer.from("OpusHead")]);
/** A minute of Opus at 32 kbit/s, and of speech. */
const MINUTE = { bytes: 240_000, words: 150 };

const event = (delta, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

/** Each answer says how much it was sent. A prompt that says "Write 50 words" gets them, one piece each. */
async function answer(request, response) {
  const body = await buffer(request);
  if (request.url.endsWith("/audio/transcriptions")) {
    const minutes = Math.floor(body.length / MINUTE.bytes);
    return response.end(JSON.stringify({ text: `${words(minutes * MINUTE.words)}, for ${minutes} minutes.` }));
  }
  const { messages } = JSON.parse(body);
  const prompt = JSON.stringify(messages.at(-1).content);
  const [, wanted = 0] = /Write (\d+) words/.exec(prompt) ?? [];
  response.setHeader("content-type", "text/event-stream");
  for (let count = 0; count < Number(wanted); count++) response.write(event({ content: `${words(1)} ` }));
  const content = `Read ${messages.filter(({ role }) => role === "assistant").length} answers and ${prompt.slice(-30)}`;
  response.end(`${event({ content }, "stop")}data: [DONE]\n\n`);
}

async function setup({ config }) {
  const server = createServer((...exchange) => void answer(...exchange)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const rig = { ...config.models.providers.rig, baseUrl: `http://127.0.0.1:${server.address().port}` };
  // Its answer is the size of its prompt.
  const counter = { command: "wc", args: ["-c"], output: "text", allow: "anyone" };
  const defaults = {
    ...config.agents.defaults,
    models: { "rig/small": {}, "counter/default": {} },
    transcription: "rig/whisper",
    cliBackends: { counter },
  };
  return {
    config: { models: { providers: { rig } }, agents: { defaults } },
    options: { agent: undefined },
    tearDown: () => server.close().closeAllConnections(),
  };
}

const FEATURES = {
  "a provider, long answer": {
    prepare: (world) => world.user(),
    run: (world, user) => user.says(`Write ${500 * world.scale} words.`),
    check: ({ scale }, _, reply) => assert.ok(reply.split(/\s/).length > 500 * scale, reply),
  },
  "a provider, long history": {
    prepare: (world) => world.regular({ turns: 100 * world.scale, language: "english" }),
    run: ({ scale }, user) => expectReply(user, "hello", new RegExp(`^Read ${100 * scale} answers`)),
  },
  "a voice note": {
    prepare(world) {
      const data = Buffer.concat([OGG_START, randomBytes(MINUTE.bytes * world.scale)]);
      return { user: world.user(), attachments: [attach(world, "voice.ogg", "audio/ogg", data)] };
    },
    run: ({ scale }, { user, attachments }) =>
      expectReply(user, "", new RegExp(`for ${scale} minutes`), { attachments }),
  },
  "a CLI backend, long history": {
    async prepare(world) {
      const user = await world.regular({ turns: 20 * world.scale, language: "english" });
      await expectReply(user, "/model counter/default", /counter/);
      return user;
    },
    run: (_, user) => user.says("hello"),
    check: ({ scale }, _, reply) => assert.ok(parseInt(reply) > 5000 * scale, reply),
  },
};

export const MODELS = Object.fromEntries(
  Object.entries(FEATURES).map(([name, feature]) => [name, { job: "input", setup, ...feature }]),
);
