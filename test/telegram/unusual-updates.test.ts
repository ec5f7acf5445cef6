import { Agent } from "node:http";
import { describe, expect, it, vi } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { hasButtons, onTelegram } from "../buttons/platforms.ts";
import { OPEN, run } from "../docking/running.ts";
import { callsTo, startRig } from "./set-up.ts";

describe.each(["built", "mounted"])("a %s bot", (mode) => {
  it("goes on after an update that can never be stored", async () => {
    const { rig, hawser } = await onTelegram(mode);
    const message = { message_id: 1, date: 1, chat: { id: 5, type: "new kind" } };
    rig.push({ callback_query: { id: "q", from: { id: 5, first_name: "A" }, message, data: "hawser:yes" } });
    rig.dm(1, "hello");
    expect((await rig.next()).text).toBe("got hello");
    expect(hawser.logged.join()).toContain("can never be stored");
  });

  it("keeps a press in a room before what is typed next", async () => {
    const { rig, hawser, inThread } = await onTelegram(mode);
    inThread(1, "ask");
    rig.press(1, await rig.next(hasButtons), "Yes");
    inThread(1, "two of them");
    await rig.next(({ text }) => text.includes("two of them"));
    expect(hawser.received.slice(1).map(({ text, button }) => button ?? text)).toEqual(["hawser:yes", "two of them"]);
  });

  it("keeps a reply that only its sender can see out of the room", async () => {
    const { rig, hawser } = await onTelegram(mode);
    const earlier = { message_id: 0, ephemeral_message_id: 1, date: 1, from: rig.me, text: "You have 12 euros" };
    rig.group(-100, 7, "why so little?", {
      message: { message_id: 0, ephemeral_message_id: 2, reply_to_message: earlier },
    });
    expect((await rig.next()).text).toContain("Only you and I can see that message");
    expect(callsTo(rig, "sendMessage")[0].ephemeral_message_parameters).toEqual({ receiver_user_id: 7 });
    expect(hawser.received).toEqual([]);
  });
});

it("tells the model what was struck out", async () => {
  const { rig, hawser } = await onTelegram("built");
  const entities = [
    { type: "strikethrough", offset: 8, length: 8 },
    { type: "text_link", offset: 12, length: 4, url: "https://example.com/" },
  ];
  rig.dm(1, "meet at the pier the inn", { message: { entities } });
  await rig.next();
  expect(hawser.turns[0].text).toBe("meet at ~~the pier (https://example.com/)~~ the inn");
});

it("keeps a link's address out of the struck-out words that follow it", async () => {
  const { rig, hawser } = await onTelegram("built");
  const entities = [
    { type: "text_link", offset: 0, length: 2, url: "https://example.com/" },
    { type: "strikethrough", offset: 2, length: 2 },
  ];
  rig.dm(1, "新址旧址", { message: { entities } });
  await rig.next();
  expect(hawser.turns[0].text).toBe("新址 (https://example.com/)~~旧址~~");
});

it("hears the stop button of a draft, although the host does not ask for it", async () => {
  const { rig } = await onTelegram("mounted", {}, { polling: { allowed_updates: ["message"] } });
  expect(rig.allowedUpdates()).toEqual(["message", "callback_query", "stopped_message_generation"]);
});

it("downloads a file through the bot's own HTTP agent", async () => {
  const rig = await startRig();
  const httpAgent = new Agent();
  const requests = vi.spyOn(httpAgent as any, "addRequest");
  const adapter = telegram({ ...rig.config, ...OPEN, httpAgent });
  await run(adapter);
  const { file_id: ref } = rig.file(Buffer.from("ahoy"));
  const response = await adapter.download!({ ref, name: "a", mimeType: "text/plain" }, new AbortController().signal);
  expect(await response.text()).toBe("ahoy");
  expect(requests.mock.calls.filter(([request]: any) => request.path.startsWith("/file/"))).toHaveLength(1);
});
