import { expect, onTestFinished, test } from "vitest";
import { findGateway } from "../../src/server/client.ts";
import { createGateway } from "../../src/gateway/create-gateway.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { FakeChannel } from "../../src/testing/fake-channel.ts";
import { FakeClock } from "../../src/testing/fake-clock.ts";
import { tempDir } from "../support/temp.ts";
import { errno, FakeDisk } from "./fake-disk.ts";
import { opened, turn } from "./support.ts";
import { seeded } from "./workload.ts";

const holding = (disk: FakeDisk, text: string) => disk.paths().filter((path) => disk.get(path).includes(text));

test("when `sessions delete` returns, no file holds the text, beside 600 active sessions", async () => {
  const [disk, stateDir, channel] = [new FakeDisk(), tempDir(), new FakeChannel("telegram", { dmPolicy: "open" })];
  const store = fileStore({ stateDir: "/state", disk });
  const gateway = createGateway({ agent: ({ text }) => `re: ${text}`, stateDir, store, clock: new FakeClock() });
  onTestFinished(() => gateway.close());
  await Promise.all([gateway.ready, gateway.connect(channel)]);
  const say = async (text: string) => {
    await channel.deliver({ origin: { chatType: "direct", peerId: "1", chatId: "1" }, text });
    await gateway.idle();
  };
  for (const text of ["a secret of an earlier session", "/new", "/name secret", "a secret"]) await say(text);
  await store.purge!();
  await say("a newer secret");
  await Promise.all(Array.from({ length: 600 }, (_, index) => store.commit(turn(`other-${index}`, "1"))));
  expect(holding(disk, "secret").join()).toMatch(
    /earlier.*journal.*jsonl.*reset.*sessions\.json|earlier.*journal.*reset.*jsonl.*sessions\.json/,
  );

  await (await findGateway(stateDir))!.call("delete", { key: "telegram:direct:1" });
  expect([holding(disk, "secret"), holding(disk.afterPowerLoss(seeded(1)), "secret")]).toEqual([[], []]);
});

test("a purge that cannot finish says so, and the next one finishes it", async () => {
  const disk = new FakeDisk();
  const store = await opened({ disk });
  await store.commit(turn("a", "secret"));
  await store.commit({ sessions: [{ key: "a", remove: true }], transcripts: [{ name: "a.jsonl", erase: true }] });
  disk.before = (call, path) => {
    if (call === "remove" && path.includes("journal")) throw errno("EIO");
  };
  await expect(store.purge!()).rejects.toThrow(/clear erased text.*EIO/);
  disk.before = () => {};
  await store.purge!();
  expect(holding(disk, "secret")).toEqual([]);
});
