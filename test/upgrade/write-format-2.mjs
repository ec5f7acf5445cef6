// Writes fixtures/format-2 with a built checkout of commit 1145921: a folder as a kill would leave it, with lists of
// earlier sessions in its snapshot and in its journal, and all that this version reads from it.
//
//   node test/upgrade/write-format-2.mjs <checkout>
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const load = (path) => import(pathToFileURL(resolve(process.argv[2], "dist/src", path)).href);
const { createGateway } = await load("index.js");
const { FakeChannel, FakeClock } = await load("testing/index.js");
const { configuredStore } = await load("store/open.js");

const fixture = fileURLToPath(new URL("fixtures/format-2", import.meta.url));
const stateDir = mkdtempSync(join(tmpdir(), "hawser-fixture-"));
const store = configuredStore({ agentId: "main", store: {} }, stateDir);
const clock = new FakeClock();

async function startAndSay(textsByUser) {
  const gateway = createGateway({ agent: ({ text }) => `re: ${text}`, stateDir, store, clock, api: false });
  const channel = new FakeChannel("telegram", { dmPolicy: "open" });
  await Promise.all([gateway.ready, gateway.connect(channel)]);
  for (const [peerId, texts] of Object.entries(textsByUser)) {
    for (const text of texts) {
      await channel.deliver({ id: text + peerId, origin: { chatType: "direct", peerId, chatId: peerId }, text });
      await gateway.idle();
    }
  }
  return gateway;
}

const first = await startAndSay({ 1: ["olá", "/name Viagem", "/new"], 2: ["你好", "/new"], 3: ["hello", "/new"] });
await first.close();
const second = await startAndSay({ 2: ["again", "/reset"], 3: ["/resume"], 4: ["late", "/new"] });

rmSync(fixture, { recursive: true, force: true });
cpSync(join(stateDir, "agents"), join(fixture, "agents"), {
  recursive: true,
  filter: (path) => !path.includes("lock"),
});
const shown = { rows: {}, archives: {}, transcripts: {} };
for await (const batch of store.rows()) Object.assign(shown.rows, Object.fromEntries(batch));
for (const key of await store.archivedKeys()) shown.archives[key] = await store.archives(key);
for (const name of await store.transcripts()) {
  shown.transcripts[name] = [];
  for await (const entry of store.entries(name, "oldest-first")) shown.transcripts[name].push(entry);
}
writeFileSync(join(fixture, "shown.json"), `${JSON.stringify(shown)}\n`);
await second.close();
rmSync(stateDir, { recursive: true });
