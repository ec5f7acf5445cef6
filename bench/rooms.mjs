// What a room's talk costs when it is not meant for the bot: writes to the file store, time and memory.
//
//   node --expose-gc bench/rooms.mjs
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createGateway } from "hawser";
import { silentLogger } from "../test/support/loggers.mjs";

const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
let quoted = 0;
const agent = ({ messages }) => ((quoted = messages.at(-1).content.split("[Said earlier").length - 1), "ok");
const gateway = createGateway({ agent, stateDir, logger: silentLogger, api: false });
let host;
await gateway.connect({
  channel: "bench",
  options: { groupPolicy: "open" },
  listen: (given) => void (host = given),
  send: async () => {},
});

let id = 0;
const say = (room, length, addressed) =>
  host.receive({
    id: String(++id),
    origin: { chatType: "group", peerId: String(id % 50), chatId: `room${room}` },
    // Through JSON, as from a platform, so that each text has memory of its own.
    text: JSON.parse(JSON.stringify(`${id} `.padEnd(length, "天"))),
    senderName: "Ann",
    addressed,
  });
const files = () =>
  readdirSync(stateDir, { recursive: true }).map((name) => {
    const { size, mtimeMs } = statSync(join(stateDir, name));
    return `${String(name)} ${size} ${mtimeMs}`;
  });
const heapMiB = () => (globalThis.gc(), Math.round(process.memoryUsage().heapUsed / 2 ** 20));

// The store writes its first snapshot a second after it opens.
await sleep(3000);
const before = new Set(files());
const cpu = process.cpuUsage();
const start = performance.now();
for (let tick = 1; tick <= 500; tick++) {
  await Promise.all(Array.from({ length: 10 }, () => say(0, 100)));
  await sleep(Math.max(0, start + tick * 10 - performance.now()));
}
const { user, system } = process.cpuUsage(cpu);
const oneRoom = {
  messagesPerSecond: Math.round(id / ((performance.now() - start) / 1000)),
  cpuMicrosecondsEach: Math.round((user + system) / id),
};

const heap = [heapMiB()];
for (const length of [100, 100, 4000, 4000]) {
  for (let round = 0; round < 10; round++) for (let room = 1; room <= 10_000; room++) await say(room, length);
  heap.push(heapMiB());
}
const filesChanged = files().filter((file) => !before.has(file)).length;

for (let n = 0; n < 30; n++) await say(0, 100);
await say(0, 10, true);
await gateway.idle();
await gateway.close();
rmSync(stateDir, { recursive: true });
console.log(
  JSON.stringify({ oneRoom, messages: id, filesChanged, heapMiBOver10000Rooms: heap, quotedByAMention: quoted }),
);
