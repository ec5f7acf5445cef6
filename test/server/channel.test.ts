import { describe, expect, it } from "vitest";
import { TerminalChannel } from "../../adapters/local/terminal.ts";
import { SendError } from "../../src/channel/index.ts";
import { adapterContract, FakeChannel, FakeClock } from "../../src/testing/index.ts";
import { eventually } from "../support/waiting.ts";
import { dm, running } from "./support.ts";

describe("the terminal adapter", () => {
  const harness = () => {
    const adapter = new TerminalChannel("bot");
    const shown = new Map<string, string>();
    let last = { id: "0", text: "" };
    adapter.attach({
      id: "viewer",
      show(event) {
        if (event.type === "message") shown.set(event.id, event.text);
        if (event.type === "remove") shown.delete(event.id);
      },
      isCaughtUp: () => true,
      end() {},
    });
    return {
      adapter,
      write: (text: string) => adapter.write("viewer", (last = { id: `${last.id}+`, text })),
      redeliver: () => adapter.write("viewer", last),
      shown: () => [...shown.values()],
    };
  };
  for (const { name, run } of adapterContract(harness)) it(name, run);
});

async function withTelegram(options = {}) {
  const started = await running({ config: { owner: ["telegram:1"] }, ...options });
  const telegram = new FakeChannel("telegram");
  await started.gateway.connect(telegram);
  return { ...started, telegram };
}

describe("the terminal channel", () => {
  it("settles a message only after its last reply", async () => {
    const terminal = await (await running()).terminal();
    await terminal.say("/new and then this");
    expect(terminal.texts()).toEqual([expect.stringContaining("New session"), "re: and then this"]);
  });

  it("settles an empty answer and a refusal", async () => {
    const terminal = await (await running({ agent: () => "" })).terminal();
    await terminal.say("hello");
    expect(terminal.texts()).toEqual([]);
    await terminal.say("é".repeat(100_001));
    expect(terminal.texts()).toEqual([expect.stringContaining("the limit is 100,000")]);
  });

  it("answers each terminal where it asked", async () => {
    const { terminal } = await running();
    const [first, second] = [await terminal(), await terminal()];
    await Promise.all([first.say("one"), second.say("two")]);
    expect([first.texts(), second.texts()]).toEqual([["re: one"], ["re: two"]]);
  });

  it("shows typing, streams by edits, and takes the preview back on /stop", async () => {
    const clock = new FakeClock();
    const gates: (() => void)[] = [];
    const gate = () => new Promise<void>((resolve) => gates.push(resolve));
    async function* agent() {
      for (const word of ["one", " two", " never"]) yield gate().then(() => word);
    }
    const terminal = await (await running({ agent, clock })).terminal();
    const until = (line: object) =>
      eventually(async () => {
        await clock.advance("1s");
        expect(terminal.lines).toContainEqual(expect.objectContaining(line));
      });
    const answered = terminal.say("count");
    await until({ type: "typing" });
    gates[0]!();
    await until({ text: "one" });
    gates[1]!();
    await until({ text: "one two" });
    await Promise.all([terminal.say("/stop"), answered]);

    const ids = terminal.lines.flatMap((line) => (line.type === "message" ? [line.id] : []));
    expect(ids[1]).toBe(ids[0]);
    expect(terminal.lines).toContainEqual({ type: "remove", id: ids[0] });
  });

  it("gets /export as a file", async () => {
    const terminal = await (await running()).terminal();
    await terminal.say("hello");
    await terminal.say("/export");
    expect(terminal.lines.find(({ type }) => type === "file")).toMatchObject({
      text: expect.stringContaining("re: hello"),
    });
  });

  it("lists a reply's buttons as what to type, and gets ten large files whole", async () => {
    const { gateway, terminal: open } = await running();
    const files = Array.from({ length: 10 }, (_, n) => ({
      name: `${n}.bin`,
      mimeType: "application/zip",
      data: Buffer.alloc(4 * 2 ** 20, n),
    }));
    gateway.command("all", () => ({ text: "Here.", files, buttons: [{ label: "Again", send: "/all" }] }));
    const terminal = await open();
    await terminal.say("/all");
    expect(terminal.texts()).toEqual([expect.stringMatching(/^Here\.\s+• Again: \/all$/)]);
    const received = terminal.lines.filter((line) => line.type === "file");
    expect(received.map(({ base64 }, n) => files[n]!.data.equals(Buffer.from(base64!, "base64")))).toEqual(
      Array(10).fill(true),
    );
  });

  it("says how to open the page when /dock-web finds no tab", async () => {
    const terminal = await (await running()).terminal();
    await terminal.say("/dock-web");
    expect(terminal.texts()).toEqual([expect.stringMatching(/^Not docked.*open the page's link/)]);
  });

  it("settles an answer that went to a dock, or came back from one", async () => {
    const { telegram, terminal: open } = await withTelegram();
    const terminal = await open();
    await terminal.say("/dock-telegram");
    await terminal.say("one");
    expect(telegram.messages.at(-1)?.text).toBe("re: one");
    telegram.failNext(new SendError("final", "blocked"));
    await terminal.say("two");
    expect(terminal.texts().slice(1)).toEqual([expect.stringMatching(/blocked[^]*re: two/)]);
  });

  it("is a dock while it is open, and falls back once it has closed", async () => {
    const { gateway, telegram, terminal: open } = await withTelegram();
    const terminal = await open();
    await telegram.deliver(dm("1", "/dock-terminal"));
    await telegram.deliver(dm("1", "one"));
    await eventually(() => expect(terminal.lines.slice(-2)).toMatchObject([{ text: "re: one" }, { type: "done" }]));
    terminal.leave();
    await eventually(async () => {
      await telegram.deliver(dm("1", "two"));
      await gateway.idle();
      expect(telegram.messages.at(-1)?.text).toMatch(/no terminal is open[^]*re: two/);
    });
  });

  it("delivers the turn in hand before the gateway closes, and then says that it has stopped", async () => {
    let answer: ((text: string) => void) | undefined;
    const { gateway, terminal: open } = await running({ agent: () => new Promise((resolve) => (answer = resolve)) });
    const terminal = await open();
    terminal.say("hello").catch(() => {});
    await eventually(() => expect(answer).toBeDefined());
    const closed = gateway.close();
    answer!("last words");
    await Promise.all([closed, terminal.ended]);
    expect(terminal.texts()).toEqual(["last words"]);
    await expect(terminal.say("again")).rejects.toMatchObject({ code: "closed" });
  });
});
