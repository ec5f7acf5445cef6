import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createGateway } from "hawser";
import { adapterContract } from "hawser/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { bridge } from "../../examples/new-adapter.ts";
import { eventually, freePort } from "../telegram/set-up.ts";

const TOKEN = "a-token-for-tests";
const STATUSES = { "rate-limit": 429, "server-error": 502, refusal: 403 };

/** The adapter, with a loopback server that plays its service. */
async function harness() {
  const shown = [];
  const failures = [];
  const service = createServer((request, response) => {
    void json(request).then(({ text }) => {
      const status = failures.shift() ?? 200;
      if (status === 200) shown.push(text);
      response.writeHead(status, status === 429 ? { "retry-after": "1" } : {}).end();
    });
  }).listen(0, "127.0.0.1");
  await once(service, "listening");

  const port = await freePort();
  const replyUrl = `http://127.0.0.1:${service.address().port}`;
  const written = [];
  const post = (token = TOKEN) =>
    fetch(`http://127.0.0.1:${port}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(written.at(-1)),
    });
  return {
    adapter: bridge({ port, replyUrl, token: TOKEN }, { dmPolicy: "open" }),
    write: (text, token) => (written.push({ id: `m${written.length}`, from: "+100", text }), post(token)),
    redeliver: post,
    shown: () => shown,
    failNextSend: (failure) => failures.push(STATUSES[failure]),
    close: () => void service.close(),
  };
}

describe("the contract", () => {
  for (const { name, run } of adapterContract(harness)) it(name, run);

  it.each([
    ["reports a refusal as final", (send) => (to, message) => send(to, message).catch(() => {})],
    ["reports a server error as passing", (send) => (to, message) => send(to, message).catch(() => send(to, message))],
  ])("fails an adapter that breaks the rule that it %s", async (rule, spoil) => {
    const checks = adapterContract(async () => {
      const { adapter, ...rest } = await harness();
      return { ...rest, adapter: { ...adapter, send: spoil(adapter.send.bind(adapter)) } };
    });
    await expect(checks.find(({ name }) => name.startsWith(rule)).run()).rejects.toThrow("Missing expected rejection");
  });
});

it("carries a conversation and its commands, for the service alone", async () => {
  const { adapter, write, shown, close } = await harness();
  const stateDir = mkdtempSync(join(tmpdir(), "hawser-example-"));
  const gateway = createGateway({ agent: ({ text }) => `**re:** ${text}`, stateDir, api: false });
  onTestFinished(async () => {
    await gateway.close();
    close();
    rmSync(stateDir, { recursive: true });
  });
  await gateway.connect(adapter);
  expect((await write("forged", "wrong")).status).toBe(401);
  await write("hello");
  await eventually(() => expect(shown()).toEqual(["re: hello"]));
  await write("/whoami");
  await eventually(() => expect(shown()[1]).toContain("bridge:+100"));
});

it("is under 60 lines", () => {
  expect(
    readFileSync(new URL("../../examples/new-adapter.ts", import.meta.url), "utf8").split("\n").length,
  ).toBeLessThan(60);
});
