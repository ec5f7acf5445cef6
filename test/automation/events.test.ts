import { describe, expect, it, vi } from "vitest";
import type { Turn } from "../../src/agent/agent.ts";
import { createGateway } from "../../src/gateway/create-gateway.ts";
import { FakeChannel } from "../../src/testing/fake-channel.ts";
import { tempDir } from "../support/temp.ts";
import { held, inputOf, MAIN, owned } from "./support.ts";

describe("notify", () => {
  it("puts each event once before the next prompt, and starts no turn", async () => {
    const t = await owned();
    for (const text of ["down", "up", "down"]) {
      await t.gateway.notify(text);
      await t.gateway.idle();
    }
    expect(t.turns).toEqual([]);
    await t.alice.on("discord").says("one");
    expect(inputOf(t.turns[0])).toBe("[System] up\n[System] down\none");
    await t.alice.on("discord").says("two");
    expect(inputOf(t.turns[1])).toBe("[System] up\n[System] down\none\nre: one\ntwo");
  });

  it("keeps the latest 20, and crowds no message out behind a slow turn", async () => {
    const { agent, release } = held(({ text }) => text === "slow");
    const t = await owned({}, { agent });
    await t.gateway.notify("seen at once");
    await t.alice.on("telegram").sends("slow");
    for (let number = 1; number <= 200; number++) await t.gateway.notify(`event ${number}`);
    await t.alice.on("telegram").sends("next");
    release();
    await t.gateway.idle();
    const latest = Array.from({ length: 20 }, (_, index) => `[System] event ${181 + index}`);
    expect(t.turns[1]!.messages.at(-2)!.content).toBe(latest.join("\n"));
  });

  it("keeps 20 in the row", async () => {
    const t = await owned();
    await Promise.all(Array.from({ length: 30 }, (_, number) => t.gateway.notify(`event ${number}`)));
    await t.gateway.idle();
    expect((await t.store.row(MAIN))!.systemEvents).toEqual(Array.from({ length: 20 }, (_, n) => `event ${n + 10}`));
  });

  it("is on disk when it resolves", async () => {
    const agent = vi.fn<(turn: Turn) => string>(() => "ok");
    const options = { agent, stateDir: tempDir(), api: false, config: { owner: ["chat:1"] } };
    const first = createGateway(options);
    await first.notify("The export finished.");
    await first.close({ drainMs: 0 });

    const second = createGateway(options);
    const channel = new FakeChannel("chat");
    await second.connect(channel);
    await channel.deliver({ origin: { chatType: "direct", peerId: "1", chatId: "1" }, text: "hi" });
    await second.close();
    expect(inputOf(agent.mock.calls[0]![0])).toBe("[System] The export finished.\nhi");
  });

  it("survives a turn that fails", async () => {
    const t = await owned({}, { agent: ({ text }) => (text === "one" ? Promise.reject(new Error("down")) : "ok") });
    await t.gateway.notify("exec finished");
    await t.alice.on("telegram").says("one");
    await t.alice.on("telegram").says("two");
    expect(inputOf(t.turns[1])).toContain("exec finished");
  });

  it("reaches only the session named, and is never a command", async () => {
    const t = await owned();
    await t.gateway.notify("/new", { to: "slack:bob" });
    await t.gateway.idle();
    await t.gateway.notify("by key", { key: "agent:main:slack:direct:bob" });
    await t.alice.on("telegram").says("hi");
    await t.bob.on("slack").says("hi");
    expect(t.turns.map(inputOf)).toEqual(["hi", "[System] /new\n[System] by key\nhi"]);
  });

  it("cuts a long event and marks it", async () => {
    const t = await owned();
    await t.gateway.notify("x".repeat(500_000));
    await t.gateway.idle();
    expect((await t.store.row(MAIN))!.systemEvents).toEqual([`${"x".repeat(7988)} [truncated]`]);
  });

  it("refuses what it cannot queue", async () => {
    const { gateway } = await owned();
    await expect(gateway.notify(" ")).rejects.toThrow("needs some text");
    await expect(gateway.notify("x", { to: "bob" })).rejects.toThrow('such as "telegram:123"');
    await expect(gateway.notify("x", { key: "agent:main:nobody" })).rejects.toThrow("There is no session");
    await expect(gateway.notify("x", { key: MAIN, to: "slack:bob" })).rejects.toThrow("not both");
    await gateway.close();
    await expect(gateway.notify("x")).rejects.toMatchObject({ code: "closed" });
  });
});

describe("sub-agents", () => {
  const spawning = (child: (turn: Turn) => string | Promise<string>) => async (turn: Turn) => {
    if (turn.kind === "subagent") return child(turn);
    return turn.text === "research" ? turn.spawn("count the stars") : "ok";
  };

  it("runs in its own session, and reports as an event to its parent alone", async () => {
    const t = await owned({}, { agent: spawning(() => "many") });
    const key = await t.bob.on("slack").says("research");
    expect(key).toMatch(/^agent:main:subagent:[\da-f-]{36}$/);
    expect(t.turns[1]).toMatchObject({ session: { key }, messages: [{ content: "count the stars" }] });
    await t.bob.on("slack").says("well?");
    expect(t.turns[2]!.messages.at(-2)!.content).toBe(`[System] Sub-agent ${key} finished: many`);
    expect(t.channel("telegram").messages).toEqual([]);
    expect(t.bob.on("slack").replies).toEqual([key, "ok"]);
  });

  it("reports a failure, such as starting another", async () => {
    const t = await owned({}, { agent: spawning((turn) => turn.spawn("more")) });
    await t.bob.on("slack").says("research");
    await t.bob.on("slack").says("well?");
    expect(inputOf(t.turns.at(-1))).toMatch(/failed\. A sub-agent cannot start sub-agents/);
  });

  it("does not report into a session begun since", async () => {
    const { agent, release } = held(() => true);
    const t = await owned({}, { agent: spawning(agent) });
    await t.bob.on("slack").asks("research");
    await t.bob.on("slack").asks("/new");
    release();
    await t.gateway.idle();
    await t.bob.on("slack").says("hi");
    expect(inputOf(t.turns.at(-1))).toBe("hi");
  });

  it("is not started twice by a turn that runs again", async () => {
    const agent = async (turn: Turn) => {
      if (turn.kind === "chat") await turn.spawn("dig");
      return turn.kind === "chat" && turn.attempt === 1 ? new Promise<never>(() => {}) : "done";
    };
    const t = await owned({}, { agent });
    await t.bob.on("slack").sends("go");
    await vi.waitFor(() => expect(t.turns).toHaveLength(2));
    await t.clock.advance(0);
    await t.restart();
    await t.gateway.idle();
    expect(t.turns.map(({ kind }) => kind)).toEqual(["chat", "subagent", "chat"]);
  });
});
