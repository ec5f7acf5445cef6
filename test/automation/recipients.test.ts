import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Turn } from "../../src/agent/agent.ts";
import { tempDir } from "../support/temp.ts";
import { inputOf, owned, pass, post } from "./support.ts";

const report = (to?: string, id = "report") => ({ id, schedule: "30 12 * * *", message: id, to });
const byKind = ({ kind }: Turn) => kind;

it.each([undefined, "main"] as const)("never delivers to whoever spoke last (dmScope %s)", async (dmScope) => {
  const t = await owned(
    { session: { dmScope }, cron: { jobs: [report()] }, agents: { defaults: { heartbeat: { every: "40m" } } } },
    { agent: byKind },
  );
  await t.bob.on("slack").says("hello");
  await pass(t, "40m");
  await post(t, "/hooks/agent", { name: "ci", message: "built" });
  await t.gateway.idle();
  await post(t, "/hooks/wake", { text: "mail" });
  await t.bob.on("slack").says("hello again");
  expect(t.alice.on("telegram").replies).toEqual(["cron", "heartbeat", "hook", "wake"]);
  expect(t.channel("slack").messages.map(({ text, to }) => `${to.peerId}: ${text}`)).toEqual([
    "bob: chat",
    "bob: chat",
  ]);
});

it("follows the recipient's dock, and nobody else's", async () => {
  const t = await owned(
    {
      cron: { jobs: [report("telegram:alice"), report("telegram:bob", "bobs")] },
      agents: { defaults: { heartbeat: { every: "40m" } } },
    },
    { agent: byKind },
  );
  await t.alice.on("telegram").says("/dock discord");
  await t.restart();
  await pass(t, "40m");
  await post(t, "/hooks/agent", { name: "ci", message: "built" });
  await t.gateway.idle();
  expect(t.alice.on("discord").replies.slice(1)).toEqual(["cron", "heartbeat", "hook"]);
  expect(t.alice.on("telegram").replies).toHaveLength(1);
  expect(t.bob.on("telegram").replies).toEqual(["cron"]);
});

it("delivers to a topic, and notes it there alone", async () => {
  const t = await owned({ cron: { jobs: [report("telegram:group:-100:topic:7")] } });
  const topic = t.alice.on("telegram").in("-100", { topicId: "7" });
  await pass(t, "30m");
  expect(await topic.says("thanks")).toBe("re: thanks");
  expect(topic.replies[0]).toBe("re: report");
  expect(t.turns.at(-1)!.messages[0]).toEqual({ role: "assistant", content: "re: report" });
  await t.alice.on("telegram").says("hi");
  expect(inputOf(t.turns.at(-1))).toBe("hi");
});

it.each([
  [undefined, ["alice's DM", "beat", "default", "hers"]],
  ["slack:bob", ["alice's DM", "default", "hers"]],
])("shows USER.md only in turns for the owner alone (heartbeat to %s)", async (to, expected) => {
  const workspace = tempDir();
  writeFileSync(join(workspace, "USER.md"), "allergic to nuts");
  const t = await owned(
    {
      agents: { defaults: { workspace, heartbeat: { every: "40m", prompt: "beat", to } } },
      cron: {
        jobs: [
          report(undefined, "default"),
          report("discord:alice", "hers"),
          report("telegram:bob", "his"),
          report("telegram:group:-100", "rooms"),
        ],
      },
    },
    { agent: async (turn) => (turn.text === "alice's DM" && (await turn.spawn("dig")), "ok") },
  );
  await t.alice.on("telegram").says("alice's DM");
  await t.alice.on("telegram").in("-100").says("alice in a room");
  await t.bob.on("telegram").says("bob's DM");
  await pass(t, "40m");
  await post(t, "/hooks/agent", { name: "ci", message: "built", to: "telegram:alice" });
  await post(t, "/hooks/wake", { text: "mail" });
  await t.gateway.idle();
  expect(t.turns).toHaveLength(11);
  const shown = t.turns.filter(({ system }) => system.includes("nuts")).map(({ text }) => text);
  expect(shown.sort()).toEqual(expected);
});
