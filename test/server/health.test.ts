import { expect, test } from "vitest";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeChannel } from "../../src/testing/index.ts";
import { newHome } from "../support/cli.ts";
import { running } from "./support.ts";

async function watched() {
  const home = newHome({});
  const store = Object.assign(memoryStore(), { fault: undefined as string | undefined });
  const { gateway, ask } = await running({ stateDir: home.stateDir, store });
  const verdict = async () => {
    const [{ status, text }, { code, stdout, stderr }] = await Promise.all([ask("GET /health"), home.run("status")]);
    return { health: `${status} ${text}`, code, output: stdout + stderr };
  };
  return { gateway, store, verdict };
}

const WELL = { health: '200 {"ok":true}', code: 0 };
const failing = (cause: string) => ({ health: '503 {"ok":false}', code: 1, output: expect.stringContaining(cause) });

test("status and /health fail while the store does, even when it cannot be read", async () => {
  const { store, verdict } = await watched();
  store.fault = "The disk is full.";
  expect(await verdict()).toEqual(failing("The disk is full."));
  const lanes = store.lanes.bind(store);
  store.lanes = () => Promise.reject(new Error("Some other cause"));
  expect(await verdict()).toEqual(failing("The disk is full."));
  Object.assign(store, { lanes, fault: undefined });
  expect(await verdict()).toMatchObject(WELL);
});

test("status and /health fail while a bot does", async () => {
  const { gateway, verdict } = await watched();
  const listen = () => Promise.reject(new Error("The token is wrong."));
  await gateway.connect(Object.assign(new FakeChannel("telegram"), { listen }));
  expect(await verdict()).toEqual(failing("telegram is not connected: The token is wrong."));
  await gateway.connect(new FakeChannel("telegram"));
  expect(await verdict()).toMatchObject(WELL);
});

test("status fails while the gateway is frozen", async () => {
  const home = newHome({});
  const gateway = await home.start();
  gateway.process.kill("SIGSTOP");
  expect(await home.run("status")).toMatchObject({ code: 1, stdout: expect.stringContaining("does not answer") });
});
