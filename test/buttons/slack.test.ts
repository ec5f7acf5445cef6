import { describe, expect, it } from "vitest";
import { sectionsOf } from "../../adapters/slack/buttons.ts";
import { slack, slackManifest } from "../../adapters/slack/index.ts";
import { gate, OPEN, run } from "../docking/running.ts";
import { ANN, BOB, hostApp, MODES, ROOM, startRig } from "../slack/support.ts";
import { eventually } from "../support/waiting.ts";
import { BUTTONS, hasButtons, LABELS, labelsOf, offer, onSlack, png } from "./platforms.ts";

async function asked(rig) {
  rig.dm(ANN, "ask");
  return rig.next(hasButtons);
}

describe.each(MODES)("over %s", (mode) => {
  it("acknowledges a press before it is stored, a link without storing it, and takes a repeat once", async () => {
    const { rig, hawser } = await onSlack(mode);
    const question = await asked(rig);
    const stored = gate();
    hawser.beforeStoring = () => stored.opened;
    expect(await rig.press(ANN, question, "Site")).toEqual({ acked: true });
    expect(await rig.press(ANN, question, "Yes")).toEqual({ acked: true });
    rig.repeat();
    rig.expireCommands();
    stored.open();
    expect(await rig.next()).toMatchObject({ text: "got yes", raw: { method: "chat.postMessage" } });
    await eventually(() => expect(hawser.receipts.toSorted()).toEqual(["duplicate", "stored", "stored"]));
    expect(hawser.received[1]).toMatchObject({ senderName: `user${ANN}`, button: "hawser:yes" });
  });

  it("keeps a slash command's buttons, their answers and its files to the caller", async () => {
    const { rig, hawser, files } = await onSlack(mode);
    hawser.gateway.command("shop", () => ({ buttons: BUTTONS, files: [png(4, 3)] }));
    await rig.slash(ANN, "hawser", "shop", { chatId: ROOM });
    const answer = await rig.next();
    await rig.next();
    expect(files()).toMatchObject([{ to: ANN }]);
    await rig.press(ANN, answer, "Yes");
    expect(await rig.next()).toMatchObject({ text: "got yes", raw: { response_type: "ephemeral" } });
    expect(labelsOf(answer)).toEqual(LABELS);

    hawser.beforeStoring = rig.expireCommands;
    await rig.press(ANN, answer, "Yes");
    expect(await rig.next()).toMatchObject({ text: "got yes", raw: { method: "chat.postEphemeral", user: ANN } });
  });
});

it("answers a press at a channel's top level in that message's thread, and in a DM in place", async () => {
  const { rig, hawser } = await onSlack("socket");
  await hawser.gateway.send(`slack:channel:${ROOM}`, offer({ text: "ask" }));
  const notice = await rig.next();
  await rig.press(BOB, notice, "Yes");
  expect(await rig.next()).toMatchObject({ to: ROOM, thread: notice.id });

  const question = await asked(rig);
  rig.dm(ANN, "aside", { threadId: question.id });
  await rig.next();
  await rig.press(ANN, question, "Yes");
  expect(await rig.next()).toMatchObject({ to: ANN, thread: undefined });
});

it("tells the presser of a press that cannot be stored", async () => {
  const { rig, hawser } = await onSlack("socket");
  const question = await asked(rig);
  hawser.beforeStoring = () => Promise.reject(new Error("The disk is full"));
  await rig.press(ANN, question, "Yes");
  expect((await rig.next()).text).toContain("could not store");
});

it("leaves the host its own buttons and what `when` refuses", async () => {
  const rig = await startRig();
  const app = hostApp(rig);
  await app.start();
  const hawser = await run(slack(app, { ...OPEN, when: ({ user }) => user !== BOB }), { agent: offer });
  const question = await asked(rig);
  app.action(/./, ({ ack }) => ack());
  await rig.press(ANN, { ...question, buttons: [{ label: "Mine", action_id: "cart", value: "hawser:yes" }] }, "Mine");
  await rig.press(BOB, question, "Yes");
  await rig.press(ANN, question, "Long");
  expect((await rig.next()).text).toMatch(/end$/);
  expect(hawser.received).toHaveLength(2);
});

it.each(["Hi <!here> @here <@U1>", "**Hi** <!here> @here <@U1>"])("pings nobody above buttons: %s", async (text) => {
  const { rig } = await onSlack("socket", { agent: () => ({ text, buttons: BUTTONS }) });
  const { raw } = await asked(rig);
  const [block] = JSON.parse(raw.blocks);
  expect(JSON.stringify([raw.text, block])).not.toMatch(/<[!@]/);
  expect(block.text.verbatim ?? !block.text.includes("@here")).toBe(true);
});

it.each(["a\n", "a ", "abc&amp;d", "a🙂🙂🙂"])("cuts long text into sections that lose nothing: %j", (unit) => {
  const text = `xxxx${unit.repeat(4000 / unit.length)}`;
  const parts = sectionsOf(text, true).map((section) => section.text!.text);
  expect(parts.join("")).toBe(text);
  expect(parts).toHaveLength(2);
  for (const part of parts) expect(part).toMatch(/^(?:[^&\p{Cs}]|&amp;){1,3000}$/u);
});

it("turns interactivity on in the manifest", () => {
  expect(slackManifest([])).toMatchObject({ settings: { interactivity: { is_enabled: true } } });
});
