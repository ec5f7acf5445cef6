// The local API and the routes behind the page, over a socket. Webhooks go to `gateway.hooks`, as from a host's own server.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { words } from "./texts.mjs";
import { HOOK_TOKEN } from "./world.mjs";

async function request({ stateDir }, path, body) {
  const { port, secret } = JSON.parse(readFileSync(join(stateDir, "api/1.json"), "utf8"));
  const response = await fetch(`http://127.0.0.1:${port}${path}`, {
    headers: { authorization: `Bearer ${secret}` },
    ...(body && { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) }),
  });
  const text = await response.text();
  assert.ok(response.ok, text);
}

const route = (path, body, job = "same") => ({ job, run: (world) => request(world, path, body) });

/** About a session whose transcript grows. Only an export needs to read all of it. */
const ofSession = (path, body, job = "same") => ({
  job,
  prepare: async (world) => (world.longTalker ??= await world.regular({ turns: 500 * world.scale })),
  run: (world, { key }) => request(world, path, { key, ...body }),
});

const hook = (name, bodyFor) => ({
  async run(world) {
    const init = { method: "POST", headers: { authorization: `Bearer ${HOOK_TOKEN}` } };
    const body = JSON.stringify(bodyFor(world));
    const response = await world.gateway.hooks(new Request(`http://localhost/hooks/${name}`, { ...init, body }));
    assert.equal(response.status, 202);
    await world.gateway.idle();
  },
});

export const HTTP = {
  "/health": route("/health"),
  "/metrics": route("/metrics"),
  "/": route("/"),
  "/api/status": route("/api/status", {}, "store"),
  "/api/sessions": route("/api/sessions", { limit: 50 }, "store"),
  "/api/pairings": route("/api/pairings", {}, "store"),
  "/api/audit": route("/api/audit", {}, "store"),
  "/api/session": ofSession("/api/session"),
  "/api/transcript": ofSession("/api/transcript"),
  "/api/export": ofSession("/api/export", {}, "input"),
  "/page/summary": route("/page/summary", {}),
  "/page/overview": route("/page/overview", {}, "store"),
  "/page/people": route("/page/people", {}, "store"),
  "/page/questions": route("/page/questions", {}, "store"),
  "/page/list": route("/page/list", { search: "", offset: 0, limit: 50 }, "store"),
  "/page/list, a search": route("/page/list", { search: "jose 777", offset: 0, limit: 50 }, "store"),
  "/page/facts": ofSession("/page/facts"),
  "/page/conversation": ofSession("/page/conversation"),
  "/page/messages, the first": ofSession("/page/messages", { order: "oldest-first" }),
  "/page/messages, from the middle": {
    ...ofSession(),
    run: (world, { key }) =>
      request(world, "/page/messages", { key, order: "newest-first", past: `e${500 * world.scale}` }),
  },
  "/page/say, with a file": {
    job: "input",
    prepare(world) {
      const form = new FormData();
      form.set("id", world.newId());
      form.set("text", words(20));
      form.set("files", new File([randomBytes(800_000 * world.scale)], "a.pdf", { type: "application/pdf" }));
      return form;
    },
    run: (world, form) => request(world, "/page/say", form).then(() => world.gateway.idle()),
  },
  "/hooks/agent": hook("agent", (world) => ({ name: world.newId(), message: words(50), to: world.user().account })),
  "/hooks/wake": hook("wake", () => ({ text: words(20) })),
};
