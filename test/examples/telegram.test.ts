import { expect, it, onTestFinished, vi } from "vitest";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { startRig } from "../telegram/set-up.ts";

it("adds sessions to a bot that keeps its own command", async () => {
  const rig = await startRig();
  vi.stubEnv("TELEGRAM_BOT_TOKEN", rig.config.botToken);
  vi.stubEnv("TELEGRAM_API_ROOT", rig.config.apiRoot);
  // The example keeps its state in the working directory.
  const home = process.cwd();
  process.chdir(tempDir());
  const running = import("../../examples/telegram.ts");
  onTestFinished(async () => {
    process.emit("SIGINT");
    await running;
    process.chdir(home);
  });
  await Promise.race([rig.ready, running]);

  const say = async (text) => (rig.dm(1, text), (await rig.next()).text);
  expect(await say("/ping")).toBe("pong");
  expect(await say("one")).toBe('You said "one". Messages so far: 1.');
  expect(await say("two")).toBe('You said "two". Messages so far: 3.');
  await say("/new");
  expect(await say("three")).toBe('You said "three". Messages so far: 1.');
  await eventually(() =>
    expect(rig.menu().map(({ command }) => command)).toEqual(expect.arrayContaining(["ping", "new"])),
  );
});
