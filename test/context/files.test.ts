import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { startModel } from "../rig/model.mjs";
import { lastPrompt, startChat } from "../support/dialogue.ts";
import { OPUS, PDF, png } from "../support/files.ts";
import { listenForTest } from "../support/servers.ts";

async function withFiles(config = {}, options = {}) {
  const chat = await startChat(config, { agent: (turn) => `re: ${turn.modelMessages && turn.text}`, ...options });
  const file = (name, mimeType, data) => (
    chat.channel("telegram").files.set(name, data),
    { ref: name, name, mimeType }
  );
  return { chat, file, alice: chat.alice.on("telegram"), seen: () => chat.turns.at(-1).modelMessages[0].content };
}

describe("a file's type is known by its bytes", () => {
  it.each(["image/webp", "application/octet-stream", "text/plain"])("a PNG labelled %s", async (label) => {
    const { alice, file, seen } = await withFiles();
    expect(await alice.says("look", { attachments: [file("a", label, png())] })).toBe("re: look");
    expect(seen()[1]).toMatchObject({ type: "file", mediaType: "image/png" });
  });

  it.each([
    ["UTF-8 with no label", "application/octet-stream", Buffer.from("GIF de crème")],
    ["UTF-16", "text/csv", Buffer.from("\uFEFFGIF de crème", "utf16le")],
    ["TypeScript, which is labelled as video", "video/mp2t", Buffer.from("GIF de crème")],
  ])("%s is read, also in the next turn", async (_, label, data) => {
    const { alice, file, seen } = await withFiles();
    await alice.says("look", { attachments: [file("a.ts", label, data)] });
    await alice.says("and now?");
    expect(seen()[0].text).toContain("[Contents of a.ts]\nGIF de crème");
  });

  it.each([
    ["text/plain", Buffer.from("crème", "latin1"), "not UTF-8"],
    ["image/png", Buffer.from("<html>Sign in</html>"), "not those of a picture"],
    ["image/png", OPUS, "this is audio/ogg"],
    ["audio/ogg", OPUS, "not set up to listen"],
  ])("what is labelled %s and cannot be read is refused aloud", async (label, data, reason) => {
    const { alice, file } = await withFiles();
    expect(await alice.says("look", { attachments: [file("a", label, data)] })).toMatch(
      new RegExp(`Could not read a: .*${reason}`),
    );
  });

  it("the refusal is in the sender's language", async () => {
    const { alice, file } = await withFiles();
    const attachments = [file("a", "text/plain", Buffer.from("crème", "latin1"))];
    expect(await alice.says("veja", { attachments, locale: "pt-BR" })).toContain("Não consegui ler a");
  });

  it("the picture that a message replies to is read", async () => {
    const { alice, file, seen } = await withFiles();
    await alice.says("what?", { quotes: [{ kind: "reply", text: "", attachments: [file("a", "image/png", png())] }] });
    expect(seen()).toMatchObject([{ text: expect.stringContaining("> [Attached: a") }, { mediaType: "image/png" }]);
  });
});

it("a PDF goes to a model that takes it, and is only named to one that does not", async () => {
  const model = await startModel();
  onTestFinished(() => model.close());
  const models = [{ id: "reader", input: ["text", "pdf"] }, { id: "plain" }];
  const config = { models: { providers: { local: { baseUrl: model.baseUrl, models } } } };
  const { alice, file } = await withFiles(config, { agent: null });
  const attachments = [file("tides.pdf", "application/octet-stream", PDF)];
  await alice.says("read", { attachments });
  expect(JSON.stringify(model.requests.at(-1))).toContain(`data:application/pdf;base64,${PDF.toString("base64")}`);
  await alice.says("/model plain");
  expect(await alice.says("again", { attachments })).toContain("local/plain does not take PDFs");
  expect(JSON.stringify(model.requests.at(-1))).not.toContain("base64");
});

describe("a voice note", () => {
  async function listening(status: number, answer: object, options = {}) {
    const requests = [];
    async function transcribe(request, response) {
      const form = await new Response(await buffer(request), { headers: request.headers }).formData();
      const { url, headers } = request;
      requests.push({ url, key: headers.authorization, model: form.get("model"), name: form.get("file").name });
      response.writeHead(status).end(JSON.stringify(answer));
    }
    const server = createServer((request, response) => void transcribe(request, response));
    const port = await listenForTest(server);
    const ears = { baseUrl: `http://127.0.0.1:${port}/v1/`, apiKey: "a-key-for-tests" };
    const config = { models: { providers: { ears } }, agents: { defaults: { transcription: "ears/org/whisper" } } };
    const made = await withFiles(config, { agent: ({ text }) => `re: ${text}`, ...options });
    return { ...made, requests, attachments: [made.file("voice", "audio/ogg", OPUS)] };
  }

  it("is the message, for middleware and in the history, and never a command", async () => {
    const texts = [];
    const setUp = (gateway) => gateway.use((ctx, next) => (texts.push(ctx.text), next()));
    const { chat, alice, attachments, requests } = await listening(200, { text: " /new boats " }, { setUp });
    expect(await alice.says("", { attachments })).toBe("re: /new boats");
    await alice.says("more");
    expect(texts).toEqual(["/new boats", "more"]);
    expect(chat.turns[1].messages[0].content).toBe("/new boats");
    expect(requests).toEqual([
      { url: "/v1/audio/transcriptions", key: "Bearer a-key-for-tests", model: "org/whisper", name: "recording.ogg" },
    ]);
  });

  it("is quoted when it is someone else's, or comes beside typed words", async () => {
    const { chat, alice, attachments } = await listening(200, { text: "We sail" });
    await alice.says("sum up", { attachments });
    await alice.says("this", { quotes: [{ kind: "reply", text: "", author: "Bob", attachments }] });
    expect(lastPrompt(chat)).toContain("sum up\n[Transcript of a recording]\n> We sail");
    expect(lastPrompt(chat)).toContain('this\n[In reply to "Bob"]\n> We sail');
  });

  it.each([
    [402, { error: "account acme has no credit" }, "it could not be transcribed"],
    [200, { text: "" }, "no speech was heard in it"],
  ])("is refused aloud after a %i, without the provider's words", async (status, answer, reason) => {
    const { alice, attachments } = await listening(status, answer);
    const reply = await alice.says("", { attachments });
    expect(reply).toContain(`Could not read voice: ${reason}`);
    expect(reply).not.toContain("acme");
  });

  it("needs a provider that exists", async () => {
    const config = { agents: { defaults: { transcription: "opnai/whisper-1" } } };
    await expect(startChat(config)).rejects.toThrow(
      /transcription: there is no provider "opnai". Did you mean "openai"/,
    );
  });
});
