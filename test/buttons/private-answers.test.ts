import { describe, expect, it } from "vitest";
import { Menu } from "../../adapters/discord/menu.ts";
import * as bridge from "../chat-sdk/support.ts";
import { ANN, ROOM } from "../discord/support.ts";
import { eventually } from "../support/waiting.ts";
import { onDiscord, onSlack, onTelegram } from "./platforms.ts";

const BALANCE = { text: "You have 12 euros", buttons: [{ label: "Again", send: "/balance" }] };
const addBalance = (gateway, reply: object = BALANCE) =>
  gateway.command("balance", { private: true, run: () => reply });
const shown = (rig) => rig.sent.map(({ to, text }) => [to, text]);
const inDm = (user) => [user, expect.stringMatching(/^This answers what you wrote in a group:\s+You have 12 euros/)];
const SEE_DM = "I sent you the answer in a direct message.";
const NO_WAY = expect.stringContaining("I cannot write to you privately");

describe("a private command in a room", () => {
  it("that is typed on Discord is answered in the DM, with its files and without buttons", async () => {
    const { rig, hawser, files } = await onDiscord("built");
    addBalance(hawser.gateway, {
      ...BALANCE,
      files: [{ name: "a.txt", mimeType: "text/plain", data: Buffer.from("12") }],
    });
    rig.group(ROOM, ANN, "!balance", { mention: true });
    await rig.next(({ to }) => to === ROOM);
    expect(shown(rig)).toEqual([inDm(ANN), [ANN, ""], [ROOM, SEE_DM]]);
    expect(rig.sent[0]).toMatchObject({ buttons: undefined, text: expect.stringContaining("Again: /balance") });
    expect(files().map(({ to }) => to)).toEqual([ANN]);
  });

  it("is withheld if the DM is closed too", async () => {
    const { rig, hawser } = await onDiscord("built");
    addBalance(hawser.gateway);
    rig.fail({ status: 403 });
    rig.group(ROOM, ANN, "!balance", { mention: true });
    await rig.next();
    expect(shown(rig)).toEqual([[ROOM, NO_WAY]]);
  });

  it.each(["!sessions", "!context list"])("such as %s stays out of a Discord room", async (command) => {
    const { rig } = await onDiscord("built", { config: { owner: [`discord:${ANN}`] } });
    rig.group(ROOM, ANN, command, { mention: true });
    expect((await rig.next(({ to }) => to === ROOM)).text).toBe(SEE_DM);
    expect(rig.sent[0].to).toBe(ANN);
  });

  it("/status, which a room may see, does not repeat how its session began", async () => {
    const { rig } = await onDiscord("built", { config: { owner: [`discord:${ANN}`] } });
    rig.group(ROOM, ANN, "marmalade", { mention: true });
    await rig.next();
    rig.group(ROOM, ANN, "!status", { mention: true });
    expect(await rig.next()).toMatchObject({ to: ROOM, text: expect.stringMatching(/^Model:/) });
  });

  it("goes to the DM once Discord's token has expired", async () => {
    const { rig, hawser } = await onDiscord("built");
    const run = async () => {
      await eventually(() => expect(rig.thinking()).toBe(1));
      rig.expireCommands();
      return BALANCE;
    };
    hawser.gateway.command("balance", { private: true, run });
    await rig.slash(ANN, "balance", "", { chatId: ROOM });
    await rig.next(({ to }) => to === ROOM);
    expect(shown(rig)).toEqual([inDm(ANN), [ROOM, SEE_DM]]);
  });

  it("that is pressed on a private Discord answer is answered in the same way", async () => {
    const { rig, hawser } = await onDiscord("built");
    addBalance(hawser.gateway);
    await rig.slash(ANN, "balance", "", { chatId: ROOM });
    await rig.press(ANN, await rig.next(), "Again");
    const { to, text, raw } = await rig.next();
    expect([to, text, raw.flags & 64]).toEqual([ROOM, BALANCE.text, 64]);
  });

  it("is deferred privately on Discord before the commands are published", () => {
    expect(new Menu({} as any, "1", console).isPrivate("balance")).toBe(true);
  });

  it("goes to the DM where Telegram will not write to one member", async () => {
    const { rig, hawser } = await onTelegram("built");
    addBalance(hawser.gateway, { text: BALANCE.text });
    rig.fail({ status: 400, description: "Bad Request: not enough rights" });
    rig.group(-100, 7, "/balance");
    await rig.next(({ to }) => to === "-100");
    expect(shown(rig)).toEqual([inDm("7"), ["-100", SEE_DM]]);
  });

  it("is withheld from an anonymous admin, whose DM would be the group", async () => {
    const { rig, hawser } = await onTelegram("built");
    addBalance(hawser.gateway);
    rig.group(-100, 7, "/balance", { message: { sender_chat: { id: -100, type: "supergroup", title: "Crew" } } });
    await rig.next();
    expect(shown(rig)).toEqual([["-100", NO_WAY]]);
  });

  it("goes to the DM where Slack refuses to show it", async () => {
    const { rig, hawser, ids, inThread } = await onSlack("socket");
    addBalance(hawser.gateway, { text: BALANCE.text });
    rig.fail({ status: 400, error: "user_not_in_channel" });
    inThread(ids[0], "!balance");
    await rig.next(({ text }) => text === SEE_DM);
    expect(shown(rig)[0]).toEqual(inDm(ids[0]));
  });

  it("goes to the DM on Teams", async () => {
    const { rig, gateway, ann } = await bridge.serve("teams");
    addBalance(gateway);
    await rig.group(ann, "/balance", { mention: true });
    await eventually(() => expect(shown(rig)).toEqual([inDm(ann), [rig.room, SEE_DM]]));
  });
});
