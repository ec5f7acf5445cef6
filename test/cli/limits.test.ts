// Each limit, tried on the built gateway under a cap on its heap. The test's time-out is the cap on time.
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { request } from "node:http";
import { expect, test } from "vitest";
import { homeWithBot, newHome } from "../support/cli.ts";
import { eventually } from "../support/waiting.ts";

const HEAP_CAP = "--max-old-space-size=128";

async function cappedGateway(more = {}) {
  const home = await homeWithBot({ dmPolicy: "open" }, more);
  home.env.NODE_OPTIONS = HEAP_CAP;
  return { ...home, gateway: await home.start() };
}

test("a message of 100,000 characters is read, and one of 10 million is refused", async () => {
  const { telegram, heard, turn, model } = await cappedGateway();
  telegram.dm(1, "#mlong ".padEnd(100_000, "antidisestablishment "));
  await heard(1, "re: mlong");
  telegram.dm(2, "x".repeat(10_000_000));
  await heard(2, "the limit is 100,000");
  await turn(2, "mafter");
  expect(model.requests).toHaveLength(2);
});

test("a flood of 3,000 messages keeps 50 waiting, and delays nobody else", async () => {
  const { telegram, model, heard } = await cappedGateway();
  model.hold();
  for (let count = 0; count < 3000; count++) telegram.dm(1, `flood #m${count}`);
  telegram.dm(2, "/whoami");
  await heard(2, "telegram:2");
  await heard(1, "50 messages are already waiting");
  model.release();
  await heard(1, "re: m50");
  expect(model.requests).toHaveLength(51);
});

test("256 turns run at once, and the rest are answered afterwards", async () => {
  const { telegram, model, heard } = await cappedGateway();
  model.hold();
  for (let user = 1; user <= 600; user++) telegram.dm(user, `hello #m${user}`);
  telegram.dm(600, "/status");
  await heard(600, "Model:");
  await eventually(() => expect(model.requests).toHaveLength(256));
  model.release();
  await eventually(() => expect(telegram.sent.filter(({ text }) => text.startsWith("re: "))).toHaveLength(600));
});

test("a webhook body with no end is refused at 256 KiB", async () => {
  const token = "a-token-for-this-test-only";
  const { gateway, turn } = await cappedGateway({ hooks: { token }, gateway: { port: 0 } });
  const url = await eventually(
    () => /Webhooks are served at (http:\/\/[\d.:]+)/.exec(gateway.stderr + gateway.stdout)![1],
  );
  const upload = request(`${url}/hooks/agent`, { method: "POST", headers: { authorization: `Bearer ${token}` } });
  upload.write(Buffer.alloc(300 * 1024, " "));
  const [{ statusCode }] = await once(upload, "response");
  upload.destroy();
  expect(statusCode).toBe(413);
  await turn(1, "mafter");
});

test("a config of a gigabyte is refused unread", async () => {
  const home = newHome({});
  home.env.NODE_OPTIONS = HEAP_CAP;
  truncateSync(home.configPath, 2 ** 30);
  expect(await home.run("start")).toMatchObject({ code: 1, stderr: expect.stringContaining("limit of 1 MiB") });
});
