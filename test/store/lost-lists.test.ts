import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { copyStore } from "../../src/store/copy.ts";
import { fileStore } from "../../src/store/files/index.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { chat } from "../../src/testing/index.ts";
import { newHome } from "../support/cli.ts";
import { filesWith } from "../support/temp.ts";
import { opened, testHost } from "./support.ts";

const ALICE = "agent:main:telegram:direct:alice";
const DAMAGE = { damaged: (path) => writeFileSync(path, "what is left"), missing: (path) => rmSync(path) };

async function running(stateDir: string, config = {}) {
  const bot = await chat(config, { store: fileStore({ stateDir }) });
  onTestFinished(() => bot.gateway.close());
  return { bot, alice: bot.alice.on("telegram"), bob: bot.bob.on("telegram") };
}

describe.each(Object.keys(DAMAGE))("a list of earlier sessions that is %s", (kind) => {
  async function spoiledHome() {
    const home = newHome({});
    const { bot, alice, bob } = await running(home.stateDir);
    for (const text of ["Lisbon", "/new", "Porto"]) await alice.says(text);
    for (const text of ["Berlin", "/new", "Bonn"]) await bob.says(text);
    await bot.gateway.close();
    DAMAGE[kind](filesWith(join(home.stateDir, "agents/main/hawser/earlier"), ALICE)[0]);
    return home;
  }

  test("stops no chat, is reported until a repair, and is then joined with the newer list", async () => {
    const home = await spoiledHome();
    const { bot, alice } = await running(home.stateDir);
    await alice.says("/new");
    expect(await alice.says("Faro")).toBe("re: Faro");
    await bot.gateway.close();
    expect(bot.logs.filter((line) => line.includes("hawser sessions repair"))).toEqual([
      expect.stringContaining(ALICE),
    ]);
    const status = await home.run("status");
    expect([status.code, status.stdout + status.stderr]).toEqual([
      1,
      expect.stringContaining("hawser sessions repair"),
    ]);

    const backup = await home.json("backup", join(home.dir, "backup"));
    const restored = await home.json("sessions", "repair", "--state-dir", backup.path);
    expect(restored.damage.map(({ keptAs }) => keptAs)).toEqual([undefined]);
    const { damage } = await home.json("sessions", "repair");
    expect(damage).toHaveLength(1);
    expect(filesWith(home.stateDir, "what is left")).toEqual(kind === "damaged" ? [damage[0].keptAs] : []);
    expect((await home.json("status")).faults).toEqual([]);
    const repaired = await running(home.stateDir);
    expect(await repaired.alice.says("/sessions")).toMatch(/1\. Porto.*\n2\. Lisbon.*\n\/resume/);
    await repaired.bot.gateway.forget("telegram:alice");
    expect(["Lisbon", "Porto", "Faro", ALICE].flatMap((text) => filesWith(home.stateDir, text))).toEqual([]);
  });

  test("lets others be erased, but not its own conversation, of which some might stay", async () => {
    const { stateDir } = await spoiledHome();
    const { bot, alice } = await running(stateDir);
    const refusal = { code: "state-damaged", message: expect.stringContaining("hawser sessions repair") };
    await expect(bot.gateway.sessions.delete(ALICE)).rejects.toMatchObject(refusal);
    expect(await bot.gateway.sessions.delete("telegram:direct:bob")).toMatchObject({ transcriptsErased: 2 });
    expect([filesWith(stateDir, "Berlin").length, filesWith(stateDir, "Lisbon").length]).toEqual([0, 1]);
    await alice.says("/new");
    await expect(bot.gateway.forget("telegram:alice")).rejects.toMatchObject(refusal);
  });

  test("is still missed after a link has given the conversation another key", async () => {
    const { stateDir } = await spoiledHome();
    const { bot, alice } = await running(stateDir, {
      session: { identityLinks: { alice: ["telegram:alice", "discord:2"] } },
    });
    expect(await alice.says("Faro")).toBe("re: Faro");
    expect(await bot.store.row(ALICE)).toBeUndefined();
    await expect(bot.gateway.forget("discord:2")).rejects.toThrow("hawser sessions repair");
  });

  test("is not copied as if it were whole, before or after a new list replaces it", async () => {
    const { stateDir } = await spoiledHome();
    async function copy() {
      const [from, to] = [await opened({ stateDir, readOnly: "locked" }), memoryStore()];
      await to.open(testHost());
      return copyStore(from, to).finally(() => from.close());
    }
    await expect(copy()).rejects.toThrow("hawser sessions repair");
    const { bot, alice } = await running(stateDir);
    await alice.says("/new");
    await bot.gateway.close();
    await expect(copy()).rejects.toThrow("hawser sessions repair");
  });
});
