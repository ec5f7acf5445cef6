import { describe, expect, it, onTestFinished, vi } from "vitest";
import { gate } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { BOTS, BUTTONS, hasButtons, LABELS, labelsOf, offer, png } from "./platforms.ts";

describe.each(BOTS)("%s, %s", (_, mode, start) => {
  it("takes each press as the presser's message, in the session that typing would reach", async () => {
    const { rig, hawser, ids, inThread, press } = await start(mode);
    const [ann, bob] = ids;
    for (const [write, presser] of [
      [rig.dm, ann],
      [inThread, bob],
    ]) {
      write(ann, "ask");
      const question = await rig.next(hasButtons);
      const typed = hawser.turns.at(-1);
      expect(labelsOf(question)).toEqual(LABELS);
      for (const { label, send } of [BUTTONS[0], ...BUTTONS.slice(0, 3)]) {
        expect(await press(presser, question, label)).toEqual({ acked: true });
        const { to, thread } = question;
        expect(await rig.next()).toMatchObject({ to, thread, text: `got ${send}`, buttons: undefined });
        expect(hawser.turns.at(-1).origin).toEqual({ ...typed.origin, peerId: presser });
        expect(hawser.turns.at(-1).session.id).toBe(typed.session.id);
      }
      expect(labelsOf(question)).toEqual(LABELS);
    }
    expect(hawser.turns).toHaveLength(10);
  });

  it("draws the buttons on the preview that the answer finishes", async () => {
    const finish = gate();
    async function* agent() {
      yield "Go on";
      await finish.opened;
      yield " then?";
    }
    const { rig, hawser, ids, inThread } = await start(mode, { agent });
    hawser.gateway.onReply((reply) => ({ ...reply, buttons: BUTTONS }), { keepPreviews: true });
    inThread(ids[0], "ask");
    const preview = await rig.next();
    finish.open();
    await eventually(() => expect(labelsOf(preview)).toEqual(LABELS));
    expect(rig.sent).toMatchObject([{ text: "Go on then?" }]);
  });

  it("draws as many buttons, with labels as long, as a reply may have", async () => {
    const buttons = Array.from({ length: 25 }, (_, n) => ({ label: String(n).padEnd(75, "é"), send: "x".repeat(57) }));
    const { rig, ids } = await start(mode, { agent: () => ({ text: "a & b ".repeat(300), buttons }) });
    rig.dm(ids[0], "ask");
    expect(labelsOf(await rig.next())).toEqual(labelsOf({ buttons }));
  });

  it("goes on to the next file after an empty one", async () => {
    const empty = { name: "empty.txt", mimeType: "text/plain", data: Buffer.alloc(0) };
    const { rig, ids, files } = await start(mode, { agent: () => ({ files: [empty, png(4, 3)] }) });
    rig.dm(ids[0], "ask");
    await eventually(() => expect(files().at(-1)?.name).toBe("chart.png"));
    expect(files().length === 2 || rig.sent[0].text.includes("empty.txt")).toBe(true);
  });

  it("gives an upload four minutes, which a slow line needs", async () => {
    const { rig, ids, files } = await start(mode, { agent: () => ({ files: [png(4, 3)] }) });
    // Each SDK sets its time limit in one of these two ways.
    const [timer, signal] = [vi.spyOn(globalThis, "setTimeout"), vi.spyOn(AbortSignal, "timeout")];
    onTestFinished(() => void vi.restoreAllMocks());
    rig.dm(ids[0], "ask");
    await eventually(() => expect(files()).toHaveLength(1));
    expect([...timer.mock.calls.map(([, ms]) => ms), ...signal.mock.calls.flat()]).toContain(240_000);
  });

  it("sends files whole, into the thread, and names a picture as one", async () => {
    const large = { name: "relatório.bin", mimeType: "application/pdf", data: Buffer.alloc(10 * 2 ** 20, 0xfe) };
    const agent = () => ({ ...offer({ text: "ask" }), files: [png(4, 3), large] });
    const { rig, ids, inThread, files } = await start(mode, { agent });
    inThread(ids[0], "ask");
    const { to, thread } = await rig.next(hasButtons);
    await eventually(() => expect(files().length).toBe(2));
    expect(files().map((file) => [file.name, file.to, file.thread])).toEqual([
      ["chart.png", to, thread],
      [large.name, to, thread],
    ]);
    expect(files()[0].data).toEqual(png(4, 3).data);
    expect(large.data.equals(files()[1].data)).toBe(true);
  });
});
