import { App, LogLevel } from "@slack/bolt";
import { onTestFinished } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { OPEN, run } from "../docking/running.ts";
import { startSlack } from "../rig/slack.mjs";

export const ANN = "U0ANN";
export const BOB = "U0BOB";
export const ROOM = "C0ROOM";
export const MODES = ["socket", "http", "mounted"] as const;

export async function startRig(options = {}) {
  const rig = await startSlack(options);
  onTestFinished(() => rig.close());
  return rig;
}

/** A host's own app, not yet started. */
export function hostApp(rig) {
  const { botToken: token, appToken, apiRoot: slackApiUrl } = rig.config;
  const app = new App({ token, appToken, socketMode: true, logLevel: LogLevel.ERROR, clientOptions: { slackApiUrl } });
  onTestFinished(() => app.stop().then(() => {}));
  return app;
}

export async function adapterFor(mode: (typeof MODES)[number], rig, options = {}) {
  if (mode === "socket") return slack({ ...rig.config, ...options });
  if (mode === "http") return overHttp(rig, options);
  const app = hostApp(rig);
  await app.start();
  return slack(app, options);
}

/** Listens on a free port, and gives the rig the address that the adapter logs. */
function overHttp(rig, options) {
  const { botToken, apiRoot } = rig.config;
  const adapter = slack({ botToken, apiRoot, signingSecret: rig.signingSecret, http: { port: 0 }, ...options });
  const listen = adapter.listen.bind(adapter);
  const info = (line: string) => rig.postTo((rig.requestUrl = /http:\S+/.exec(line)![0]));
  adapter.listen = (host) => listen(Object.assign(Object.create(host), { log: { ...host.log, info } }));
  return adapter;
}

/** A gateway that serves one bot, with everyone admitted. */
export async function serve(mode: (typeof MODES)[number], settings = {}, options = {}) {
  const rig = await startRig();
  const app = mode === "mounted" ? hostApp(rig) : undefined;
  await app?.start();
  async function start(overrides) {
    const policy = { ...OPEN, ...options };
    return run(app ? slack(app, policy) : await adapterFor(mode, rig, policy), { ...settings, ...overrides });
  }
  const restart = (stateDir: string, overrides = {}) => start({ stateDir, ...overrides });
  return { rig, hawser: await start({}), restart };
}
