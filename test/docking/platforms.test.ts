import { describe, expect, it, onTestFinished } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { slack } from "../../adapters/slack/index.ts";
import { telegram } from "../../adapters/telegram/index.ts";
import { startDiscord } from "../rig/discord.mjs";
import { startSlack } from "../rig/slack.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { eventually } from "../support/waiting.ts";
import { gate, recall, run } from "./running.ts";

const IDS = { telegram: "1001", discord: "100000000000000001", slack: "U0ANN" };
const NAMES = Object.keys(IDS);
const DIRECTIONS = NAMES.flatMap((from) => NAMES.filter((to) => to !== from).map((to) => [from, to]));
const config = { session: { identityLinks: { ann: NAMES.map((name) => `${name}:${IDS[name]}`) } } };

async function platforms(mode) {
  const rigs = { telegram: await startTelegram(), discord: await startDiscord(), slack: await startSlack() };
  onTestFinished(() => Promise.all(Object.values(rigs).map((rig) => rig.close())).then(() => {}));
  async function start(settings) {
    const options = { dmPolicy: "open", streaming: { mode } } as const;
    await eventually(() => expect(rigs.discord.connected()).toBe(0));
    const adapters = [
      telegram({ ...rigs.telegram.config, ...options }),
      discord({ ...rigs.discord.config, ...options }),
      slack({ ...rigs.slack.config, ...options }),
    ];
    const hawser = await run(adapters, { config, ...settings });
    await eventually(() => expect(rigs.discord.connected()).toBe(1));
    return hawser;
  }
  const say = (name, text) => rigs[name].dm(IDS[name], text);
  /** Through the platform's menu, where it has one. */
  const command = (name, word) => {
    if (name === "telegram") return say(name, `/${word.replace("-", "_")}`);
    return name === "discord" ? rigs.discord.slash(IDS.discord, word) : rigs.slack.slash(IDS.slack, "hawser", word);
  };
  const answersOn = (name) => rigs[name].sent.map(({ text }) => text).filter((text) => text.startsWith("heard"));
  return { rigs, start, say, command, answersOn };
}

describe.each(["partial", "off"])("docking with streaming %s", (mode) => {
  it.each(DIRECTIONS)("from %s to %s", async (from, to) => {
    const { rigs, start, say, command, answersOn } = await platforms(mode);
    const finish = gate();
    async function* agent(turn) {
      yield recall(turn);
      if (turn.text !== "slow") return;
      await finish.opened;
      yield " at last";
    }
    const isNotice = ({ text }) => !text.startsWith("heard");
    const hawser = await start({ agent });
    say(from, "first");
    await rigs[from].next();

    say(from, "slow");
    await eventually(() => expect(hawser.turns).toHaveLength(2));
    const draft = () => rigs.telegram.calls.find(({ method }) => method === "sendMessageDraft")?.params;
    const preview = () => (from === "telegram" ? eventually(() => draft() ?? expect.fail()) : rigs[from].next());
    if (mode === "partial") expect((await preview()).text).toBe("heard first slow");
    await command(from, `dock-${to}`);
    expect(String((await rigs[to].next(isNotice)).to)).toBe(IDS[to]);
    await rigs[from].next(isNotice);
    finish.open();
    await eventually(() => expect(answersOn(to)).toEqual(["heard first slow at last"]));
    say(from, "next");
    await rigs[to].next(({ text }) => text === "heard first slow next");
    expect(new Set(hawser.turns.map(({ session }) => session.id)).size).toBe(1);

    await command(from, "new");
    await rigs[from].next(isNotice);
    say(from, "fresh");
    await rigs[to].next(({ text }) => text === "heard fresh");
    await eventually(() => expect(answersOn(from)).toEqual(["heard first"]));

    const restarted = await start({ stateDir: await hawser.kill() });
    say(from, "restarted");
    await rigs[to].next(({ text }) => text === "heard fresh restarted");
    expect(restarted.turns.at(-1).session).toEqual(hawser.turns.at(-1).session);
    expect(answersOn(from)).toEqual(["heard first"]);
    expect(rigs[NAMES.find((name) => name !== from && name !== to)!].sent).toEqual([]);
    expect(rigs.discord.thinking()).toBe(0);
  });
});

it("refuses an unlinked sender on every platform, and moves nothing", async () => {
  const { rigs, start, say, command } = await platforms("off");
  await start({ config: {} });
  for (const [from, to] of DIRECTIONS) {
    await command(from, `dock-${to}`);
    expect((await rigs[from].next()).text).toMatch(/link/);
    say(from, "here");
    expect((await rigs[from].next()).text).toMatch(/^heard here/);
  }
});
