import { describe, expect, it } from "vitest";
import { ANN, BOB, MODES, ROOM } from "../discord/support.ts";
import { eventually } from "../support/waiting.ts";
import { BUTTONS, hasButtons, LABELS, labelsOf, onDiscord } from "./platforms.ts";

async function asked(rig) {
  rig.dm(ANN, "ask");
  return rig.next(hasButtons);
}

describe.each(MODES)("a %s bot", (mode) => {
  it("answers a repeated press once, and without its token", async () => {
    const { rig, hawser } = await onDiscord(mode);
    const question = await asked(rig);
    await rig.press(ANN, question, "Yes", { late: true, interaction: { locale: "pt-BR" } });
    rig.repeat();
    expect((await rig.next()).text).toBe("got yes");
    await eventually(() => expect(hawser.receipts).toEqual(["stored", "stored", "duplicate"]));
    expect(hawser.received[1]).toMatchObject({ senderName: `user${ANN}`, locale: "pt-BR", button: "hawser:yes" });
    expect(rig.calls.filter(({ method }) => method.includes("/webhooks/"))).toEqual([]);
  });

  it("acknowledges a press that cannot be stored, and says so", async () => {
    const { rig, hawser } = await onDiscord(mode);
    const question = await asked(rig);
    hawser.beforeStoring = () => Promise.reject(new Error("The disk is full"));
    expect(await rig.press(ANN, question, "Yes")).toEqual({ acked: true });
    expect((await rig.next()).text).toContain("could not store");
    expect(rig.thinking()).toBe(0);
  });

  it.each([false, true])("draws buttons on a native command's answer (private: %s)", async (isPrivate) => {
    const { rig, hawser } = await onDiscord(mode);
    hawser.gateway.command("shop", { private: isPrivate, run: () => ({ buttons: BUTTONS }) });
    expect(await rig.slash(ANN, "shop", "", { chatId: ROOM })).toEqual({ acked: true });
    const answer = await rig.next();
    expect([labelsOf(answer), answer.raw.flags === 64]).toEqual([LABELS, isPrivate]);
    await rig.press(ANN, answer, "Yes");
    expect(await rig.next()).toMatchObject({ to: ROOM, text: "got yes" });
  });
});

it("leaves the host its own buttons and what `when` refuses", async () => {
  const { rig, hawser, client } = await onDiscord("mounted", {}, { when: (event) => event.user?.id !== BOB });
  const question = await asked(rig);
  client!.on("interactionCreate", (event) => void (event.isButton() && event.reply("mine")));
  await rig.press(ANN, { ...question, buttons: [{ label: "Mine", custom_id: "cart:1" }] }, "Mine");
  await rig.press(BOB, question, "Yes");
  expect(rig.calls.flatMap(({ method, params }) => (method.endsWith("callback") ? params.type : []))).toEqual([4, 4]);
  expect(hawser.received).toHaveLength(1);
});
