// Calls to the gateway's local API, over a socket.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export async function request({ stateDir }, path, body) {
  const { port, secret } = JSON.parse(readFileSync(join(stateDir, "api/1.json"), "utf8"));
  const response = await fetch(`http://127.0.0.1:${port}${path}`, {
    headers: { authorization: `Bearer ${secret}` },
    ...(body && { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) }),
  });
  if (!response.ok) assert.fail(await response.text());
  return response;
}

export const textOf = async (...call) => (await request(...call)).text();

/** `body` may be a function of what `prepare` gives. */
export const route = (path, body, expected, { job = "same", prepare } = {}) => ({
  job,
  prepare,
  run: (world, input) => textOf(world, path, typeof body === "function" ? body(input, world) : body),
  check: (_, __, text) => assert.match(text, expected),
});

export const ofStore = (path, body, expected) => route(path, body, expected, { job: "store" });

/** About a session whose transcript grows. Only an export needs to read all of it. */
export const ofSession = (path, expected, { job, bodyFor } = {}) =>
  route(path, ({ key }, world) => ({ key, ...bodyFor?.(world) }), expected, {
    job,
    prepare: async (world) => (world.longTalker ??= await world.regular({ turns: 500 * world.scale })),
  });
