import { expect, test } from "vitest";
import { lastPrompt, link, startChat } from "../support/dialogue.ts";
import { deferred, never } from "../support/waiting.ts";

/** Holds "slow" and heartbeats until it is opened. */
function gated() {
  const gate = deferred();
  const agent = async ({ text, kind }) => {
    if (text === "slow" || kind === "heartbeat") await gate.promise;
    return kind === "heartbeat" ? "HEARTBEAT_OK" : `re: ${text}`;
  };
  return { open: gate.resolve, agent };
}

test("an owner-only command that waited behind /unlink is refused", async () => {
  const { open, agent } = gated();
  const chat = await startChat(
    { owner: ["telegram:alice"] },
    { agent, setUp: (gateway) => gateway.command("vault", { ownerOnly: true, run: () => "owners-data" }) },
  );
  await link(chat.alice.on("telegram"), chat.bob.on("discord"));
  await chat.alice.on("telegram").sends("slow");
  await chat.alice.on("telegram").sends("/unlink discord");
  await chat.bob.on("discord").sends("/vault");
  open();
  await chat.gateway.idle();
  expect(chat.bob.on("discord").replies.join()).not.toContain("owners-data");
});

test("a command that overtakes a heartbeat does not revive an idle session", async () => {
  const { open, agent } = gated();
  const chat = await startChat(
    {
      owner: ["telegram:alice"],
      session: { reset: { idleMinutes: 60 } },
      agents: { defaults: { heartbeat: { every: "2h" } } },
    },
    { agent },
  );
  const alice = chat.alice.on("telegram");
  await alice.says("marker");
  await chat.clock.advance("2h1m");
  expect(chat.turns.at(-1).kind).toBe("heartbeat");
  await alice.asks("/status");
  open();
  await chat.gateway.idle();
  await alice.says("hi");
  expect(lastPrompt(chat)).not.toContain("marker");
});

test("a finishing turn does not move lastInteractionAt back", async () => {
  const { open, agent } = gated();
  const chat = await startChat({ session: { reset: { idleMinutes: 5 } } }, { agent });
  const alice = chat.alice.on("telegram");
  await alice.says("marker");
  await chat.clock.advance("1s");
  await alice.sends("slow");
  await chat.clock.advance("4m");
  await alice.asks("/status");
  open();
  await chat.gateway.idle();
  await chat.clock.advance("2m");
  expect(await alice.says("hi")).toBe("re: hi");
});

test("bare /model answers during a hung turn", async () => {
  const chat = await startChat({}, { agent: never });
  await chat.alice.on("telegram").sends("slow");
  await chat.alice.on("telegram").sends("/model");
  await chat.clock.advance(0);
  expect(chat.alice.on("telegram").replies.join()).toContain("Models:");
});

test("cron notes behind a slow turn crowd out neither messages nor /stop", async () => {
  const chat = await startChat(
    { owner: ["telegram:alice"], cron: { jobs: [{ id: "t", schedule: "*/2 * * * * *", message: "tick" }] } },
    { agent: ({ kind }) => (kind === "cron" ? "tock" : never()) },
  );
  await chat.alice.on("telegram").sends("slow");
  await chat.clock.advance("4m");
  expect(await chat.alice.on("telegram").sends("/stop")).toBe("stored");
});

test("/stop does not count a waiting heartbeat as the user's message", async () => {
  const chat = await startChat(
    { owner: ["telegram:alice"], agents: { defaults: { heartbeat: { every: "1m" } } } },
    { agent: never },
  );
  await chat.alice.on("telegram").sends("slow");
  await chat.clock.advance("2m");
  expect(await chat.alice.on("telegram").says("/stop")).toBe("Stopped the running turn.");
});
