// Writes the fixtures of this folder. It runs a built checkout of commit 0f75c79 on fake channels and a fake clock,
// once on files and once on PostgreSQL, and kills it with SIGKILL in the middle of its work.
//
//   scripts/with-postgres.sh node test/upgrade/write-fixtures.mjs <checkout>
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";

const [checkout, kind, stateDir] = process.argv.slice(2);
const fixtures = fileURLToPath(new URL("fixtures", import.meta.url));
const url = process.env.HAWSER_TEST_POSTGRES;
const load = (path) => import(pathToFileURL(resolve(checkout, "dist/src", path)).href);
const never = () => new Promise(() => {});

const config = {
  session: { timezone: "UTC" },
  cron: { jobs: [{ id: "digest", schedule: "1 12 * * *", message: "the digest", to: "telegram:3" }] },
};

if (kind) await workUntilKilled();
else writeBoth();

function writeBoth() {
  for (const each of ["files", "postgres"]) {
    const scratch = mkdtempSync(join(tmpdir(), "hawser-fixture-"));
    rmSync(join(fixtures, each), { recursive: true, force: true });
    mkdirSync(join(fixtures, each), { recursive: true });
    const { signal } = spawnSync(process.execPath, [process.argv[1], checkout, each, scratch], { stdio: "inherit" });
    if (signal !== "SIGKILL") throw new Error(`The gateway on ${each} ended before it was killed.`);
    if (each === "files") cpSync(join(scratch, "agents"), join(fixtures, each, "agents"), { recursive: true });
    rmSync(scratch, { recursive: true });
  }
  const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", "--schema=hawser", url], { encoding: "utf8" });
  // Only psql understands the lines that begin with a backslash.
  writeFileSync(join(fixtures, "postgres/dump.sql"), dump.replaceAll(/^\\(un)?restrict .*\n/gm, ""));
}

async function* agent({ text }) {
  if (text === "a long story")
    return yield ["first", "second", "third"].map((part) => `${part} `.repeat(500)).join("\n\n");
  if (!text.startsWith("slow")) return yield `re: ${text}`;
  yield "This answer has only begun, and it is shown as a preview. ";
  await never();
}

async function workUntilKilled() {
  const { createGateway } = await load("index.js");
  const { FakeChannel, FakeClock } = await load("testing/index.js");
  const { fileStore } = await load("store/files/index.js");
  const { postgresStore } = await load("store/postgres/index.js");
  const { findGateway } = await load("server/client.js");

  const clock = new FakeClock();
  const store = kind === "files" ? fileStore({ stateDir }) : postgresStore({ url });
  const [telegram, discord] = ["telegram", "discord"].map((name) => new FakeChannel(name, { dmPolicy: "open" }));
  const start = async () => {
    const started = createGateway({ agent, config, stateDir, store, clock });
    await Promise.all([started.ready, started.connect(telegram), started.connect(discord)]);
    return started;
  };
  let gateway = await start();

  const send = (channel, peerId, text) =>
    channel.deliver({ id: `${peerId} ${text}`, origin: { chatType: "direct", peerId, chatId: peerId }, text });
  const say = async (channel, peerId, text) => {
    await send(channel, peerId, text);
    await gateway.idle();
    return channel.messages.at(-1).text;
  };
  const until = async (check) => {
    while (!(await check())) await clock.advance(100).then(() => sleep(10));
  };
  const shows = (peerId, text) =>
    telegram.messages.some((sent) => sent.to.peerId === peerId && sent.text.includes(text));

  // Account 1 has an earlier session, is linked with account 2 and is docked there.
  await say(telegram, "1", "an earlier session");
  await say(telegram, "1", "/new");
  await say(telegram, "1", "the word is anchor");
  const [code] = /\/link \w{8}/.exec(await say(telegram, "1", "/link"));
  await say(discord, "2", code);
  await say(telegram, "1", "/link confirm");
  await say(discord, "2", "/link confirm");
  // A clean stop puts all of that into the snapshot. What follows is in the journal alone.
  await gateway.close();
  gateway = await start();
  await say(telegram, "1", "/dock_discord");
  for (const peerId of ["3", "4", "5"]) await say(telegram, peerId, `hello from ${peerId}`);

  // Account 3 sees a preview. Behind that turn wait a message, a system event, a cron note and another message.
  await send(telegram, "3", "slow question");
  await until(() => shows("3", "only begun"));
  await send(telegram, "3", "waiting one");
  await gateway.notify("The parcel has shipped.", { to: "telegram:3" });
  await clock.advance("1m");
  await until(() => shows("3", "re: the digest"));
  await send(telegram, "3", "waiting two");

  // Account 4 has the first third of an answer. An export and another answer wait behind it.
  const sendText = telegram.send.bind(telegram);
  telegram.send = (to, message) => (message.text.startsWith("second") ? never() : sendText(to, message));
  for (const text of ["a long story", "/export", "after the export"]) await send(telegram, "4", text);
  await until(async () => (await store.queue("out:telegram:default:fake:4")).length === 3);

  // Account 5 is in a turn when the operator resets it. The process dies as soon as the reset is stored.
  await send(telegram, "5", "slow and then reset");
  await until(() => shows("5", "only begun"));
  await sleep(200);
  const commit = store.commit.bind(store);
  store.commit = async (change, claim) => {
    const outcome = await commit(change, claim);
    if (!change.enqueue?.some(({ body }) => body.chore?.kind === "reset")) return outcome;
    const chats = { config, now: clock.now(), telegram: telegram.messages, discord: discord.messages };
    writeFileSync(join(fixtures, kind, "chats.json"), `${JSON.stringify(chats, null, 1)}\n`);
    return process.kill(process.pid, "SIGKILL");
  };
  await (await findGateway(stateDir)).call("reset", { key: "agent:main:telegram:direct:5" });
}
