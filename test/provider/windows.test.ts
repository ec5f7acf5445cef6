import { expect, test } from "vitest";
import { knownWindow } from "../../src/agent/providers.ts";
import { json, type Respond, startProvider } from "./server.ts";

const OLLAMA = { name: "ollama", id: "llama3.2" };

/** Like Ollama, it lists a model as running only once it has been loaded. */
function ollama(running: object, shown = {}): Respond {
  const models: object[] = [{ name: "other:latest", context_length: 1 }];
  const model_info = { "general.architecture": "llama", "llama.context_length": 131_072 };
  return (response, request) => {
    if (request.path === "/api/generate") models.push({ name: "llama3.2:latest", ...running });
    const answer = { "/api/ps": { models }, "/api/show": { model_info, ...shown }, "/api/generate": { done: true } }[
      request.path
    ];
    json(answer ? 200 : 404, answer)(response, request);
  };
}

test.each([
  ["the one that it runs with", { context_length: 32_768 }, {}, 32_768],
  ["the model's setting, on an old server", {}, { parameters: 'stop      "<eot>"\nnum_ctx   8192' }, 8192],
  ["the default, on an old server", {}, {}, 4096],
  ["the whole one, in its cloud", {}, { remote_host: "https://cloud.example" }, 131_072],
])("Ollama's window is %s", async (_, running, shown, window) => {
  const { client } = await startProvider(OLLAMA, ollama(running, shown));
  expect(await client.realWindow!()).toBe(window);
});

test("Ollama is asked again after a failure or five minutes, and not for each turn", async () => {
  const { client, clock, requests } = await startProvider(OLLAMA, json(500, {}), ollama({ context_length: 4096 }));
  expect(await client.realWindow!()).toBeUndefined();
  expect([await client.realWindow!(), await client.realWindow!(), requests.length]).toEqual([4096, 4096, 4]);
  clock.time += 300_000;
  expect([await client.realWindow!(), requests.length]).toEqual([4096, 7]);
});

test("another server is not asked", async () => {
  expect(Object.keys((await startProvider({})).client)).toEqual(["ask"]);
});

test.each([
  ["claude-sonnet-5", 1_000_000],
  ["claude-sonnet-4-20250514", 200_000],
  ["claude-haiku-4-5", 200_000],
  ["gpt-5.5", 922_000],
  ["gpt-5.4-mini", 272_000],
  ["llama3.2", undefined],
])("%s has a window of %s", (id, window) => expect(knownWindow(id)).toBe(window));
