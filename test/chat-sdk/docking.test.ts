import { fork } from "node:child_process";
import { once } from "node:events";
import { expect, it, onTestFinished } from "vitest";
import { startTelegram } from "../rig/telegram.mjs";
import { tempDir } from "../support/temp.ts";
import { PLATFORMS, startRig } from "./support.ts";

it.each(PLATFORMS)("docks %s to and from Telegram across kill -9", async (platform) => {
  const [rig, telegram, stateDir] = [await startRig(platform), await startTelegram(), tempDir()];
  onTestFinished(() => telegram.close());
  const { ann, bob } = rig.users;

  /** Returns the way to kill it. */
  async function start(hangsOn?: string) {
    const settings = { platform, sdkConfig: rig.config, telegramConfig: telegram.config, stateDir, hangsOn };
    const child = fork(new URL("host.mjs", import.meta.url), [JSON.stringify(settings)], { env: {}, execArgv: [] });
    const exited = once(child, "exit");
    const kill = () => (child.kill("SIGKILL"), exited.then(() => {}));
    onTestFinished(kill);
    const [port] = await once(child, "message");
    rig.postTo((request) => fetch(new Request(`http://127.0.0.1:${port}`, request)));
    return kill;
  }
  const saying = (on, pattern) =>
    on
      .next(({ text }) => pattern.test(text), 20_000)
      .catch(() =>
        expect.fail(`No ${pattern} in:\n${[...rig.sent, ...telegram.sent].map(({ text }) => text).join("\n")}`),
      );

  let kill = await start("two");
  telegram.dm(1, "one");
  await saying(telegram, /^heard one$/);
  telegram.dm(1, "/link");
  const [link] = /\/link [A-Z\d]{6,}/.exec((await saying(telegram, /\/link [A-Z\d]{6,}/)).text)!;
  await rig.dm(ann, link);
  await Promise.all([saying(rig, /Link this account/), saying(telegram, /Link this account/)]);
  telegram.dm(1, "/link confirm");
  await rig.dm(ann, "/link confirm");
  await Promise.all([saying(rig, /Linked with/), saying(telegram, /Linked with/)]);
  await rig.dm(bob, "other");
  await saying(rig, /^heard other$/);

  telegram.dm(1, `/dock_${platform}`);
  await saying(telegram, /^Docked/);
  // It is killed as soon as this message is acknowledged, and before it is answered.
  expect(await rig.dm(ann, "two")).toBe(200);
  await kill();
  kill = await start("four");
  await saying(rig, /^heard one two$/);
  telegram.dm(1, "three");
  expect(await saying(rig, /^heard one two three$/)).toMatchObject({ to: ann });

  await rig.dm(ann, "/dock-telegram");
  await saying(rig, /^Docked/);
  expect(await rig.dm(ann, "four")).toBe(200);
  await kill();
  await start();
  expect(await rig.redeliver()).toBe(200);
  await rig.dm(ann, "five");
  expect(await saying(telegram, /^heard one two three four five$/)).toMatchObject({ to: "1" });

  const answers = (on, user) =>
    on.sent.filter(({ to, text }) => to === user && text.startsWith("heard")).map(({ text }) => text);
  expect(answers(telegram, "1")).toEqual(["heard one", "heard one two three four", "heard one two three four five"]);
  expect(answers(rig, ann)).toEqual(["heard one two", "heard one two three"]);
  expect(answers(rig, bob)).toEqual(["heard other"]);
});
