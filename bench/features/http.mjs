// The local API. Webhooks go to `gateway.hooks`, as from a host's own server.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { ofSession, ofStore, request, route, textOf } from "./api.mjs";
import { linked } from "./chat.mjs";
import { times, words } from "./texts.mjs";
import { HOOK_TOKEN } from "./world.mjs";

const ofRegular = (path, expected) =>
  route(path, ({ key }) => ({ key }), expected, { prepare: (world) => world.regular() });
const ofAccount = (path, prepare, expected) => route(path, ({ account }) => ({ account }), expected, { prepare });

export async function approved(world) {
  const user = await world.stranger();
  await textOf(world, "/api/approve", { code: user.code });
  return user;
}

/** The agent's answer must reach `reader`. */
const hook = (name, reader, bodyFor, job = "same") => ({
  job,
  prepare(world) {
    const body = JSON.stringify(bodyFor(world));
    const signature = `sha256=${createHmac("sha256", HOOK_TOKEN).update(body).digest("hex")}`;
    const headers = { authorization: `Bearer ${HOOK_TOKEN}`, "x-hub-signature-256": signature };
    return new Request(`http://localhost/hooks/${name}`, { method: "POST", headers, body });
  },
  async run({ gateway }, posted) {
    assert.equal((await gateway.hooks(posted)).status, 202);
    await gateway.idle();
  },
  check: (world) => assert.equal(world.user(reader).lastReply, "ok"),
});

export const HTTP = {
  "/health": route("/health", undefined, /"ok":true/),
  "/metrics": route("/metrics", undefined, /^hawser_/m),
  "/proof": { run: async (world) => assert.ok((await request(world, "/proof")).headers.get("proof")) },
  "/links and /enter": {
    async run(world) {
      const [code] = /[\w-]+$/.exec(JSON.parse(await textOf(world, "/links", {})).link);
      assert.match(await textOf(world, "/enter", { code }), /"token"/);
    },
  },
  "/api/status": ofStore("/api/status", {}, /"sessionCount":[1-9]/),
  "/api/sessions": ofStore("/api/sessions", { limit: 50 }, /"count":50/),
  "/api/pairings": ofStore("/api/pairings", {}, /"pending":/),
  "/api/audit": ofStore("/api/audit", {}, /"findings":\[\{/),
  "/api/cleanup, a dry run": ofStore("/api/cleanup", { dryRun: true }, /cap-overflow/),
  "/api/progress": route("/api/progress", {}, /"progress":null/),
  "/api/session": ofSession("/api/session", /"sessionId"/),
  "/api/transcript": ofSession("/api/transcript", /"assistant"/),
  "/api/export": ofSession("/api/export", /"markdown":"# /, { job: "input" }),
  "/api/reset": ofRegular("/api/reset", /"previousSessionId"/),
  "/api/delete": ofRegular("/api/delete", /"transcriptsErased":4/),
  "/api/approve": route("/api/approve", ({ code }) => ({ code }), /"approvedAt"/, {
    prepare: (world) => world.stranger(),
  }),
  "/api/revoke": ofAccount("/api/revoke", approved, /"stillAdmitted":false/),
  "/api/unlink": ofAccount("/api/unlink", linked, /"unlinked":\["/),
  "/hooks/agent": hook("agent", "dev", (world) => ({ name: world.newId(), message: words(50), to: "telegram:dev" })),
  "/hooks/wake": hook("wake", "owner", () => ({ text: words(20) })),
  "/hooks/<route>, signed": hook(
    "github",
    "dev",
    ({ scale }) => ({ commits: times(50 * scale, (id) => ({ id, message: words(40) })) }),
    "input",
  ),
};
