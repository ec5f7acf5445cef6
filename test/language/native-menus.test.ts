import { describe, expect, it } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { ANN, ROOM, serve } from "../discord/support.ts";
import { OPEN, run } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { callsTo, hostBot, startRig } from "../telegram/set-up.ts";

const about = (menu, name) => menu.find(({ command }) => command === name)?.description;

describe("Telegram", () => {
  it("has a menu for each language, and another for groups", async () => {
    const rig = await startRig();
    await run(telegram({ ...rig.config, ...OPEN }), { config: { language: "zh-TW" } });
    await eventually(() => expect(about(rig.menu(), "new")).toBe("開始新的對話"));
    expect(about(rig.menu({ language: "zh" }), "new")).toBe("開始新的對話");
    expect(about(rig.menu({ language: "pt" }), "new")).toBe("Começar uma nova sessão");
    expect(about(rig.menu({ language: "en", inGroup: true }), "new")).toBe("Start a fresh session");
    expect(about(rig.menu(), "sessions")).toBeDefined();
    // Strangers write in an open room, and may not read its old history.
    expect(about(rig.menu({ inGroup: true }), "sessions")).toBeUndefined();
    expect(about(rig.menu(), "activation")).toBeUndefined();
  });

  it("shows the host's entries in every language, and drops ours and theirs when they go", async () => {
    const rig = await startRig();
    const bot = hostBot(rig);
    const names = (reader) => rig.menu(reader).map(({ command }) => command);
    await bot.api.setMyCommands([{ command: "order", description: "Order" }]);
    const first = await run(telegram(bot, OPEN), { config: { commands: { enabled: ["new", "status"] } } });
    await eventually(() => expect(names({})).toEqual(["order", "new", "status"]));
    expect(names({ language: "pt", inGroup: true })).toEqual(["order", "new", "status"]);
    await first.gateway.close();

    await bot.api.setMyCommands([{ command: "track", description: "Track" }, ...rig.menu().slice(1)]);
    await run(telegram(hostBot(rig), OPEN), { stateDir: first.stateDir, config: { commands: { enabled: ["new"] } } });
    await eventually(() => expect(names({})).toEqual(["track", "new"]));
    expect(names({ language: "pt", inGroup: true })).toEqual(["track", "new"]);
    expect(about(rig.menu({ language: "zh" }), "new")).toBe("开始新的会话");
  });

  it("answers /whoami in a group to its sender alone, or to all if Telegram refuses that", async () => {
    const rig = await startRig();
    await run(telegram({ ...rig.config, ...OPEN }));
    const receivers = () => callsTo(rig, "sendMessage").map((p) => p.ephemeral_message_parameters?.receiver_user_id);
    for (const text of ["/whoami", "/new"]) await (rig.group(-100, 7, text), rig.next());
    expect(receivers()).toEqual([7, undefined]);
    rig.fail({ status: 400 });
    rig.group(-100, 7, "/whoami");
    expect((await rig.next()).text).toContain("telegram:7");
    expect(receivers().slice(2)).toEqual([7, undefined]);
  });
});

describe("Discord", () => {
  const registered = async (rig, name) => {
    await eventually(() => expect(rig.commands.map((command) => command.name)).toContain(name));
    return rig.commands.find((command) => command.name === name);
  };

  it("registers each description in Discord's own locales, and a command for DMs only there", async () => {
    const { rig } = await serve("built");
    const command = await registered(rig, "new");
    expect(command.description_localizations).toEqual({
      "pt-BR": "Começar uma nova sessão ⚓",
      "zh-TW": "開始新的對話 ⚓",
      "zh-CN": "开始新的会话 ⚓",
    });
    expect(command.options[0].description_localizations["pt-BR"]).toBe("[modelo] [texto]");
    expect((await registered(rig, "sessions")).contexts).toEqual([1]);
  });

  it("answers /whoami in a room to its sender alone, in their language", async () => {
    const { rig } = await serve("built");
    await registered(rig, "whoami");
    await rig.slash(ANN, "whoami", "", { chatId: ROOM, interaction: { locale: "pt-BR" } });
    expect(await rig.next()).toMatchObject({ text: expect.stringContaining("Você é"), raw: { flags: 64 } });
    await rig.slash(ANN, "new", "", { chatId: ROOM });
    expect((await rig.next()).raw.flags).not.toBe(64);
  });
});
