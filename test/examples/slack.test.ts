import { expect, it, onTestFinished, vi } from "vitest";
import { ANN, startRig } from "../slack/support.ts";
import { tempDir } from "../support/temp.ts";

it("adds sessions to a Slack app that keeps its own listeners", async () => {
  const rig = await startRig();
  vi.stubEnv("SLACK_BOT_TOKEN", rig.config.botToken);
  vi.stubEnv("SLACK_APP_TOKEN", rig.config.appToken);
  vi.stubEnv("SLACK_API_URL", rig.config.apiRoot);
  // The example keeps its state in the working directory.
  const home = process.cwd();
  process.chdir(tempDir());
  onTestFinished(() => process.chdir(home));
  const { app, gateway } = await import("../../examples/slack.ts");
  onTestFinished(() => app.stop().then(() => gateway.close()));

  const say = async (text) => (rig.dm(ANN, text), (await rig.next()).text);
  const pick = async (name, text) => (await rig.slash(ANN, name, text), (await rig.next()).text);
  expect([await say("ping"), await pick("ping", "")]).toEqual(["pong", "pong"]);
  expect(await say("one")).toBe('You said "one". Messages so far: **1**.');
  expect(await say("two")).toBe('You said "two". Messages so far: **3**.');
  await pick("hawser", "new");
  expect(await say("three")).toBe('You said "three". Messages so far: **1**.');
});
