// When a gateway may note that it has heard everything, on a platform that only lists what was written.
import { expect, it, onTestFinished } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { SendError } from "../../src/channel/send-error.ts";
import { createGateway, memoryStore } from "../../src/index.ts";
import { FakeClock } from "../../src/testing/index.ts";
import { silentLogger } from "../support/loggers.mjs";
import { tempDir } from "../support/temp.ts";

async function start(fetchMissed?) {
  const [clock, store] = [new FakeClock(), memoryStore()];
  const written = [];
  const answers = [];
  const platform = { failsFor: "", acceptsSockets: true, cutSocket() {} };
  const listen = (host) =>
    host.exclusively((signal) => {
      // A socket that is still being opened shows as well.
      host.report("receiving");
      if (fetchMissed) host.catchUp(fetchMissed);
      else if (platform.acceptsSockets)
        host.catchUp(async ({ peerId }) => {
          if (peerId === platform.failsFor) throw new SendError("passing", "down");
          const theirs = written.filter(({ origin }) => origin.peerId === peerId);
          return theirs.map((message) => ({ message, handOver: () => host.receive(message) }));
        });
      return new Promise((resolve) => signal.addEventListener("abort", (platform.cutSocket = resolve)));
    });
  const agent = ({ text }) => text;
  const gateway = createGateway({ agent, clock, store, logger: silentLogger, stateDir: tempDir(), api: false });
  onTestFinished(() => gateway.close());
  const send = async (_, { text }) => void answers.push(text);
  await gateway.connect({ channel: "toy", options: { allowFrom: ["1", "2"] }, listen, send });
  const heardUntil = () => store.records("heardUntil").get("toy:default");
  await expect.poll(heardUntil).toBeDefined();
  const miss = (peerId, text, sentAt = clock.now()) =>
    written.push({ id: text, text, sentAt, origin: { chatType: "direct", peerId, chatId: peerId } });
  const answersAfter = async (time) => (await clock.advance(time), await gateway.idle(), answers);
  return { clock, gateway, platform, heardUntil, miss, answersAfter };
}

it("keeps trying a conversation that the platform fails to give, and answers the others meanwhile", async () => {
  const { platform, miss, answersAfter } = await start();
  platform.failsFor = "1";
  miss("1", "late");
  miss("2", "early");
  platform.cutSocket();
  expect(await answersAfter("30m")).toEqual(["early"]);
  platform.failsFor = "";
  expect(await answersAfter("2m")).toEqual(["early", "late"]);
});

it("answers what was written while the computer slept", async () => {
  const { clock, miss, answersAfter } = await start();
  miss("1", "asleep", clock.now() + HOUR);
  clock.set(clock.now() + 8 * HOUR);
  expect(await answersAfter("4m")).toEqual(["asleep"]);
});

it("does not note the time asleep as heard when it is stopped on waking", async () => {
  const { clock, gateway, heardUntil } = await start();
  const before = heardUntil();
  clock.set(clock.now() + 8 * HOUR);
  await gateway.close();
  expect(heardUntil()).toBe(before);
});

it("notes how far it has heard only while it holds the socket", async () => {
  const { clock, gateway, platform, heardUntil } = await start();
  await clock.advance("1h");
  const before = heardUntil();
  expect(clock.now() - before).toBeLessThanOrEqual(8 * 60_000);
  platform.acceptsSockets = false;
  platform.cutSocket();
  await clock.advance("1h");
  await gateway.close();
  expect(heardUntil()).toBe(before);
});

it.each(["a hand-over fails", "the gateway closes"])("closes an adapter's generator when %s", async (cause) => {
  const pages = { read: 0, open: 0 };
  let handOver: (() => Promise<unknown>) | undefined;
  const { clock, gateway, platform } = await start(async function* ({ peerId }, since) {
    if (!handOver || peerId !== "1") return;
    const message = { id: "a", text: "a", sentAt: since, origin: { chatType: "direct", peerId, chatId: peerId } };
    pages.open++;
    try {
      while (++pages.read < 3) yield [{ message, handOver }];
    } finally {
      pages.open--;
    }
  });
  handOver = cause === "a hand-over fails" ? () => Promise.reject(new Error("disk full")) : () => gateway.close();
  platform.cutSocket();
  await clock.advance("30s");
  await expect.poll(() => pages).toEqual({ read: 1, open: 0 });
});
