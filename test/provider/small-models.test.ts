// What a real small model did, on a real Ollama and llama.cpp.
import { expect, test } from "vitest";
import { json, LOOK_UP, says, SHIPPED, startProvider } from "./server.ts";

const API = "openai-completions";
const LABEL = "[Mon 2030-01-07 12:00 UTC+5:30]";

test("a model that takes no tools is asked without them, from then on", async () => {
  const refusal = json(400, { error: { message: "registry.ollama.ai/library/smol:latest does not support tools" } });
  const { ask, requests } = await startProvider({}, refusal, says(API));
  expect(await ask({ tools: [LOOK_UP] })).toMatchObject(SHIPPED);
  expect(await ask({ tools: [LOOK_UP] })).toMatchObject(SHIPPED);
  expect(requests.map(({ body }) => body.tools?.length)).toEqual([1, undefined, undefined]);
});

test.each([
  [`${LABEL} Shipped.`, "Shipped."],
  [`It says ${LABEL} there.`, `It says ${LABEL} there.`],
  [LABEL, LABEL],
])("the answer %s is shown as %s", async (answer, text) => {
  const { ask, previews } = await startProvider({}, says(API, answer));
  expect((await ask()).content).toMatchObject([{ text }]);
  expect(previews.at(-1)).toBe(text);
});
