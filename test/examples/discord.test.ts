import { expect, it, onTestFinished, vi } from "vitest";
import { ANN, startRig } from "../discord/support.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";

it("adds sessions to a Discord bot that keeps its own handlers", async () => {
  const rig = await startRig();
  vi.stubEnv("DISCORD_TOKEN", rig.config.token);
  vi.stubEnv("DISCORD_API_ROOT", rig.config.apiRoot);
  // The example keeps its state in the working directory.
  const home = process.cwd();
  process.chdir(tempDir());
  onTestFinished(() => process.chdir(home));
  const { client, gateway } = await import("../../examples/discord.ts");
  onTestFinished(() => gateway.close().then(() => client.destroy()));
  await eventually(() => expect(rig.commands.map(({ name }) => name)).toEqual(expect.arrayContaining(["ping", "new"])));

  const say = async (text) => (rig.dm(ANN, text), (await rig.next()).text);
  const pick = async (name) => (await rig.slash(ANN, name), (await rig.next()).text);
  expect([await say("ping"), await pick("ping")]).toEqual(["pong", "pong"]);
  expect(await say("one")).toBe('You said "one". Messages so far: **1**.');
  expect(await say("two")).toBe('You said "two". Messages so far: **3**.');
  await pick("new");
  expect(await say("three")).toBe('You said "three". Messages so far: **1**.');
});
