// Prints the figures in the docs. After a build: scripts/with-postgres.sh node bench/postgres.mjs
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { startModel } from "../test/rig/model.mjs";
import { startTelegram } from "../test/rig/telegram.mjs";
import { holderOf, spawnGateway } from "../test/postgres/gateway-process.mjs";

const server = (...args) => promisify(execFile)(process.env.HAWSER_TEST_POSTGRES_RUN, args);

/** Each user writes again as soon as they are answered, until `during` resolves. */
async function converse({ gateways: count, users, modelDelayMs, warmUpMs }, during) {
  const database = `measure_${randomUUID().replaceAll("-", "")}`;
  await server("psql", process.env.HAWSER_TEST_POSTGRES, "-c", `create database ${database}`);
  const url = Object.assign(new URL(process.env.HAWSER_TEST_POSTGRES), { pathname: database }).href;
  const [telegram, model] = [await startTelegram(), await startModel({ delayMs: modelDelayMs, keepBodies: false })];
  const gateways = Array.from({ length: count }, (_, n) =>
    spawnGateway({ name: `gateway-${n}`, url, telegram: telegram.config, modelUrl: model.baseUrl }),
  );
  try {
    for (const { child, output } of gateways) {
      while (!output().includes("is connected")) {
        if (child.exitCode !== null) throw new Error(output());
        await sleep(50);
      }
    }
    const figures = { turns: 0, longestWaitMs: 0 };
    let isOver = false;
    const talking = Array.from({ length: users }, async (_, user) => {
      while (!isOver) {
        const [marker, sentAt] = [`m${user}x${figures.turns}`, Date.now()];
        telegram.dm(user + 1, `#${marker}`);
        await telegram.next(({ text }) => text === `re: ${marker}`, 60_000);
        figures.turns++;
        figures.longestWaitMs = Math.max(figures.longestWaitMs, Date.now() - sentAt);
      }
    });
    await sleep(warmUpMs + Math.random() * 1000);
    const [turnsBefore, startedAt] = [figures.turns, Date.now()];
    figures.longestWaitMs = 0;
    const poller = await holderOf(url, "listen:telegram:default");
    await during(gateways.find(({ name }) => name === poller).child);
    const turnsPerSecond = Math.round(((figures.turns - turnsBefore) / (Date.now() - startedAt)) * 1000);
    isOver = true;
    await Promise.all(talking);
    return { ...figures, turnsPerSecond, repeats: telegram.sent.length - figures.turns };
  } finally {
    await Promise.all([...gateways.map((gateway) => gateway.remove()), telegram.close(), model.close()]);
  }
}

for (const gateways of [1, 3]) {
  const { turnsPerSecond } = await converse({ gateways, users: 200, modelDelayMs: 0, warmUpMs: 8000 }, () =>
    sleep(8000),
  );
  console.log(`${gateways} gateways: ${turnsPerSecond} turns a second`);
}

const faults = {
  "kill -9 of the poller": (poller) => poller.kill("SIGKILL"),
  "SIGSTOP of the poller": (poller) => poller.kill("SIGSTOP"),
  "restart of the database": () => server("pg_ctl", "restart", "-m", "fast", "-l", "log"),
  "crash of the database": () => server("pg_ctl", "restart", "-m", "immediate", "-l", "log"),
};
for (const [name, fault] of Object.entries(faults)) {
  for (let trial = 0; trial < 3; trial++) {
    const { turns, longestWaitMs, repeats } = await converse(
      { gateways: 3, users: 50, modelDelayMs: 200, warmUpMs: 2000 },
      async (poller) => Promise.all([fault(poller), sleep(1000)]),
    );
    console.log(`${name}: longest wait ${longestWaitMs} ms; ${turns} answered, ${repeats} repeated`);
  }
}
