import { describe, expect, it } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { fileIdOf } from "../../src/replies/reply.ts";
import { removeOrphanFiles } from "../../src/store/orphan-files.ts";
import { startChat } from "../support/dialogue.ts";
import { REAL_STORES } from "../support/stores.ts";

const LONG = "Please send the parcel back to my home address. ".repeat(3).trim();
const DEAD = "That button no longer works.";
const agent = ({ text }) => (text === "ask" ? { text: "Sure?", buttons: [{ label: "Yes", send: LONG }] } : "done");

describe.each(REAL_STORES)("a button's long text, in $name", ({ makeStore }) => {
  const start = () => startChat({ channels: { slack: { groupPolicy: "open" } } }, { agent, store: makeStore() });

  it.each(["a DM", "a room"])("in %s goes when that session is deleted, and no other does", async (place) => {
    const chat = await start();
    const [here, there] = ["alice", "bob"].map((name) =>
      place === "a DM" ? chat[name].on("slack") : chat[name].on("slack").in(`C-${name}`),
    );
    for (const each of [here, there]) await each.says("ask");
    await chat.gateway.sessions.delete(chat.turns[0].session.key);
    expect(await chat.store.files.owners()).toHaveLength(1);
    expect([await here.presses("Yes"), await there.presses("Yes")]).toEqual([DEAD, "done"]);
  });

  it("works for 90 days, and is erased within 120", async () => {
    const chat = await start();
    const alice = chat.alice.on("slack");
    const sweepAfter = (days) =>
      removeOrphanFiles({ store: chat.store, clock: { now: () => chat.clock.now() + days * DAY } });
    await alice.says("ask");
    for (const days of [0, 119]) await sweepAfter(days);
    expect(await alice.presses("Yes")).toBe("done");
    await sweepAfter(120);
    expect(await chat.store.files.owners()).toEqual([]);
  });

  it("that was stored under its chat alone still works, and goes with the DM's session", async () => {
    const chat = await start();
    const alice = chat.alice.on("telegram");
    await chat.store.files.put(`buttons-${fileIdOf("telegram direct alice")}`, fileIdOf(LONG), Buffer.from(LONG));
    await alice.says("", { button: `hawser#${fileIdOf(LONG)}` });
    expect(chat.turns[0].text).toBe(LONG);
    await chat.gateway.sessions.delete(chat.turns[0].session.key);
    expect(await chat.store.files.owners()).toEqual([]);
  });
});
