import { describe, expect, test, vi } from "vitest";
import { ALICE_LINKED, startChat } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";

async function midStream(config = {}) {
  const rest = deferred<string | Error>();
  const chat = await startChat(
    { session: ALICE_LINKED, ...config },
    {
      async *agent() {
        yield "Once";
        const more = await rest.promise;
        if (more instanceof Error) throw more;
        yield more;
      },
    },
  );
  await chat.alice.on("telegram").sends("a story");
  await chat.clock.advance("10s");
  const finish = async (more: string | Error = " upon a time") => {
    rest.resolve(more);
    await chat.gateway.idle();
  };
  return { chat, telegram: chat.alice.on("telegram"), discord: chat.alice.on("discord"), finish };
}

describe("a streamed preview", () => {
  test("becomes the answer, with no edit while nothing changes", async () => {
    const { chat, telegram, finish } = await midStream();
    expect(telegram.replies).toEqual(["Once"]);
    await finish();
    expect(chat.channel("telegram").messages).toMatchObject([{ text: "Once upon a time", edits: 1 }]);
  });

  test("is not laid out again while its text stays the same", async () => {
    const rest = deferred<string>();
    const chat = await startChat(
      {},
      {
        async *agent() {
          yield "Once";
          yield await rest.promise;
        },
      },
    );
    const escape = vi.fn(String);
    Object.assign(chat.channel("telegram"), { format: { maxLength: 100, escape } });
    await chat.alice.on("telegram").sends("a story");
    await chat.clock.advance("30s");
    expect(escape.mock.calls).toEqual([["Once"]]);
    rest.resolve(".");
    await chat.gateway.idle();
  });

  test("is not shown with streaming off", async () => {
    const { chat, telegram, finish } = await midStream({ channels: { telegram: { streaming: { mode: "off" } } } });
    expect(telegram.replies).toEqual([]);
    await finish();
    expect(chat.channel("telegram").messages).toMatchObject([{ text: "Once upon a time", edits: 0 }]);
  });

  test("is finished by the replay after a crash", async () => {
    const { chat, telegram, finish } = await midStream();
    await chat.restart();
    await finish();
    expect(telegram.replies).toEqual(["Once upon a time"]);
  });

  test("is removed by /stop", async () => {
    const { telegram, finish } = await midStream();
    await telegram.says("/stop");
    await finish();
    expect(telegram.replies).toEqual(["Stopped the running turn."]);
  });

  test("is replaced by the error when the turn fails", async () => {
    const { telegram, finish } = await midStream();
    await finish(new Error("cut off"));
    expect(telegram.replies).toEqual([expect.stringContaining("Sorry")]);
  });

  test.each([0, 5000])("follows a dock made %i ms before the end", async (wait) => {
    const { chat, telegram, discord, finish } = await midStream();
    await telegram.asks("/dock-discord");
    await chat.clock.advance(wait);
    await finish();
    expect(telegram.replies).toEqual([expect.stringContaining("Docked")]);
    expect(discord.replies.slice(1)).toEqual(["Once upon a time"]);
  });
});

test("edits are paced however fast the text comes", async () => {
  const chat = await startChat(
    {},
    {
      async *agent() {
        for (let word = 0; word < 100; word++) {
          yield "word ";
          await new Promise<void>((resolve) => chat.clock.after(100, resolve));
        }
      },
    },
  );
  await chat.alice.on("telegram").sends("go");
  await chat.clock.advance("11s");
  await chat.gateway.idle();
  expect(chat.channel("telegram").messages).toMatchObject([{ edits: 8 }]);
});

test.each(["send", "edit"] as const)("an answer does not wait for a preview whose %s hangs", async (method) => {
  const [more, rest, arrives] = [deferred(), deferred(), deferred()];
  async function* agent() {
    yield "Once";
    await more.promise;
    yield " upon";
    await rest.promise;
    yield " a time";
  }
  const chat = await startChat({}, { agent });
  const telegram = chat.alice.on("telegram");
  const channel = chat.channel("telegram");
  const call = channel[method].bind(channel);
  channel[method] = async (...args) => {
    if (args.at(-1).preview) await arrives.promise;
    return call(...args);
  };
  await telegram.sends("a story");
  for (const step of [more, rest]) {
    await chat.clock.advance("5s");
    step.resolve();
  }
  await chat.clock.advance("2s");
  await chat.gateway.idle();
  expect(telegram.replies).toEqual(["Once upon a time"]);

  arrives.resolve();
  await chat.clock.advance("1s");
  await chat.gateway.idle();
  expect(telegram.replies).toEqual(["Once upon a time"]);
});
