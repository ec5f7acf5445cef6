import { connect, createServer } from "node:net";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { startModel } from "../rig/model.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { range } from "../support/lists.ts";
import { listenForTest } from "../support/servers.ts";
import { eventually } from "../support/waiting.ts";
import { holderOf, spawnGateway } from "./gateway-process.mjs";
import { newDatabase, opened } from "./support.ts";

interface Options {
  url?: string;
  modelDelayMs?: number;
  config?: object;
}

/** Passes a gateway's traffic on to a stand-in, and keeps what it sent. */
async function tap(target: string) {
  const { hostname, port } = new URL(target);
  const sent: string[] = [];
  const server = createServer({ noDelay: true }, (inner) => {
    const outer = connect({ host: hostname, port: Number(port), noDelay: true });
    inner.on("data", (data) => sent.push(String(data)));
    inner.pipe(outer).pipe(inner);
    inner.on("error", () => outer.destroy());
    outer.on("error", () => inner.destroy());
  });
  const ownPort = await listenForTest(server);
  return {
    url: target.replace(`:${port}`, `:${ownPort}`),
    count: (text: string) => sent.filter((data) => data.includes(text)).length,
  };
}

/** Three `hawser start` processes on one database, one bot and one model. */
export async function startCluster({ url, modelDelayMs = 0, config = {} }: Options = {}) {
  const database = url ?? (await newDatabase());
  const [telegram, model] = await Promise.all([startTelegram(), startModel({ delayMs: modelDelayMs })]);
  onTestFinished(async () => {
    await Promise.all([telegram.close(), model.close()]);
  });

  async function startGateway(index: number) {
    const [toTelegram, toModel] = await Promise.all([tap(telegram.config.apiRoot), tap(model.baseUrl)]);
    const gateway = spawnGateway({
      name: `gateway-${index}`,
      url: database,
      telegram: { ...telegram.config, apiRoot: toTelegram.url },
      modelUrl: toModel.url,
      config,
    });
    onTestFailed(() => console.error(`${gateway.name}:\n${gateway.output()}`));
    onTestFinished(() => gateway.remove());
    // Every gateway asks who the bot is, whether or not it gets to poll.
    await eventually(() => expect(toTelegram.count("/getMe")).toBeGreaterThan(0));
    return {
      ...gateway,
      polls: () => toTelegram.count("/getUpdates"),
      hasRunTurns: () => toModel.count("/chat/completions") > 0,
    };
  }

  const gateways = await Promise.all(range(3).map(startGateway));
  await telegram.ready;
  const store = await opened(postgresStore({ url: database }));
  const firstPoller = () => gateways.find((gateway) => gateway.polls() > 0)!;

  /** Which gateway runs a turn is a race. This keeps the poller out of it, for the turns that `write` causes. */
  async function runElsewhere(keys: string[], write: () => void) {
    const lanes = keys.map((key) => `in:${key}`);
    const claims = await Promise.all(lanes.map((lane) => store.claim(lane)));
    write();
    await eventually(async () => expect(await store.lanes()).toEqual(expect.arrayContaining(lanes)));
    const enqueue = (await Promise.all(lanes.map((lane) => store.queue(lane)))).flat();

    const poller = firstPoller();
    poller.child.kill("SIGSTOP");
    // Storing the messages again wakes the others sooner than their sweep would.
    await Promise.all([store.commit({ enqueue }), ...claims.map((claim) => claim!.release())]);
    await eventually(() => expect(gateways.some((gateway) => gateway !== poller && gateway.hasRunTurns())).toBe(true));
    poller.child.kill("SIGCONT");
  }

  return {
    telegram,
    model,
    gateways,
    store,
    firstPoller,
    runElsewhere,
    holderOf: async (claim: string) => {
      const holder = await holderOf(database, claim);
      return gateways.find(({ name }) => name === holder)!;
    },
    repliesTo: (user: number): string[] =>
      telegram.sent.filter(({ to }) => to === String(user)).map(({ text }) => text),
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

export const dmKey = (user: number) => `agent:main:telegram:direct:${user}`;
