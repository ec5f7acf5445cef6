import { describe, expect, it } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { systemClock } from "../../src/base/clock.ts";
import { gate, OPEN, run, standby } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { adapterFor, ANN, MODES, ROOM, serve, startRig } from "./support.ts";

describe.each(MODES)("receiving from Slack, %s", (mode) => {
  it("acknowledges an event only once it is stored", async () => {
    const { rig, hawser } = await serve(mode);
    const [arrived, store] = [gate(), gate()];
    hawser.beforeStoring = () => (arrived.open(), store.opened);
    rig.dm(ANN, "one");
    await arrived.opened;
    hawser.beforeStoring = undefined;
    // A whole round trip, in which an early acknowledgement would have come.
    await rig.slash(ANN, "hawser", "new", { chatId: ROOM });
    await rig.next();
    await eventually(() => expect(rig.pending()).toBe(1));
    store.open();
    expect((await rig.next()).text).toBe("heard one");
    await eventually(() => expect(rig.pending()).toBe(0));
  });

  it("ignores Slack's own notices, and reads a /me message", async () => {
    const { rig, hawser } = await serve(mode);
    for (const user of ["USLACK", "USLACKBOT"]) rig.dm(user, "You have been removed from #general");
    await eventually(() => expect(rig.pending()).toBe(0));
    expect(hawser.receipts).toEqual([]);
    rig.dm(ANN, "waves", { message: { subtype: "me_message" } });
    expect((await rig.next()).text).toBe("heard waves");
  });

  it("has Slack send again an event that was not stored, or whose thread it could not look up", async () => {
    const rig = await startRig({ ackTimeoutMs: 500 });
    const first = await run(await adapterFor(mode, rig, OPEN));
    first.beforeStoring = () => {
      first.beforeStoring = undefined;
      throw new Error("disk full");
    };
    const { id: threadId } = rig.group(ROOM, ANN, "", { message: { text: `<@${rig.botUserId}> one` } });
    expect((await rig.next()).text).toBe("heard one");
    await first.gateway.close();
    await run(await adapterFor(mode, rig, OPEN), { stateDir: first.stateDir });
    rig.fail({ status: 502, method: "conversations.replies" });
    rig.group(ROOM, ANN, "two", { threadId });
    expect((await rig.next()).text).toBe("heard one two");
  });
});

describe("Socket Mode", () => {
  it.each(["socket", "mounted"] as const)("answers what was written while the socket was cut, %s", async (mode) => {
    const { rig } = await serve(mode);
    await rig.ready;
    rig.drop();
    rig.dm(ANN, "gap");
    expect((await rig.next(undefined, 30_000)).text).toBe("heard gap");
  });

  it("keeps trying when a reconnection fails", async () => {
    const { rig } = await serve("socket");
    await rig.ready;
    rig.fail({ status: 502, method: "apps.connections.open" });
    rig.drop();
    rig.dm(ANN, "gap");
    expect((await rig.next(undefined, 30_000)).text).toBe("heard gap");
  });

  it("keeps a thread's order while it asks Slack whose the thread is", async () => {
    const rig = await startRig();
    const host = standby();
    await slack(rig.config).listen(host);
    host.lead();
    const { id: threadId } = rig.group(ROOM, ANN, "root");
    rig.group(ROOM, ANN, "one", { threadId });
    rig.group(ROOM, ANN, "two", { threadId, mention: true });
    await eventually(() => expect(host.received.map(({ text }) => text)).toEqual(["root", "one", "two", "two"]));
  });

  it("sends by lower-case id with no socket, then takes the socket, renews it and gives it up", async () => {
    const rig = await startRig();
    let skipped = 0;
    const host = standby({ ...systemClock, now: () => Date.now() + skipped });
    const adapter = slack(rig.config);
    await adapter.listen(host);
    const bot = { channel: "slack", accountId: "default" };
    const message = { text: "<!here>", plain: true, nonce: "1" };
    await adapter.send({ ...bot, chatType: adapter.chatTypeOf!("u0ann"), peerId: "u0ann" }, message);
    await adapter.send({ ...bot, chatType: adapter.chatTypeOf!("c0room"), chatId: "c0room" }, message);
    expect(rig.sent).toMatchObject([ANN, ROOM].map((to) => ({ to, text: "&lt;!here>", raw: { mrkdwn: "false" } })));
    expect([adapter.botId, rig.connected()]).toEqual([rig.botUserId, 0]);

    const opened = () => rig.calls.filter(({ method }) => method === "apps.connections.open").length;
    for (const text of ["one", "two"]) {
      const stop = host.lead();
      await eventually(() => expect(rig.connected()).toBe(1));
      const before = opened();
      skipped += 3_600_000;
      rig.refresh();
      await eventually(() => expect(opened()).toBe(before + 1));
      rig.dm(ANN, text);
      await eventually(() => expect(host.received.at(-1)?.text).toBe(text));
      await stop();
      await eventually(() => expect(rig.connected()).toBe(0));
    }
  });

  it("stops cleanly while it is still connecting", async () => {
    const rig = await startRig();
    const host = standby();
    await slack(rig.config).listen(host);
    await expect(host.lead()()).resolves.toBeUndefined();
    expect(rig.connected()).toBe(0);
  });
});

describe("Slack apps built from config", () => {
  it("answers Slack's challenge over HTTP, and refuses a wrong signature", async () => {
    const { rig, hawser } = await serve("http");
    const post = (body, secret?) => fetch(rig.requestUrl, rig.sign(JSON.stringify(body), "application/json", secret));
    expect(await (await post({ type: "url_verification", challenge: "abc" })).json()).toEqual({ challenge: "abc" });
    const event = { type: "message", channel: "D1", user: ANN, ts: "1.1", text: "forged" };
    expect((await post({ type: "event_callback", event }, "another secret")).status).toBe(401);
    expect(hawser.receipts).toEqual([]);
  });

  it("answers each account's messages through that account", async () => {
    const first = await startRig();
    const second = await startRig({ botToken: "xoxb-another-for-tests", botUserId: "U0RIGBOT02" });
    await run([slack({ ...first.config, ...OPEN }), slack({ ...second.config, ...OPEN, accountId: "second" })], {
      config: { session: { dmScope: "per-account-channel-peer" } },
    });
    first.dm(ANN, "one");
    second.dm(ANN, "two");
    expect([(await first.next()).text, (await second.next()).text]).toEqual(["heard one", "heard two"]);
  });

  it("says which setting is wrong or missing, and leaves the other bot running", async () => {
    const { rig, hawser } = await serve("socket");
    const takenPort = Number(new URL(rig.config.apiRoot).port);
    const faults = {
      "refused the botToken (invalid_auth)": { botToken: "xoxb-wrong-token" },
      "refused the appToken (invalid_auth)": { appToken: "xapp-wrong-token" },
      "needs a `botToken`": { botToken: undefined },
      "needs an `appToken`": { appToken: undefined },
      "needs a `signingSecret`": { http: { port: 0 } },
      EADDRINUSE: { http: { port: takenPort }, signingSecret: rig.signingSecret },
    };
    for (const [index, [reason, fault]] of Object.entries(faults).entries()) {
      const { ok, error } = await hawser.gateway.connect(slack({ ...rig.config, ...fault, accountId: `bot${index}` }));
      expect([ok, String(error)]).toEqual([false, expect.stringContaining(reason)]);
    }
    expect(hawser.logged.join()).not.toContain("wrong-token");
    rig.dm(ANN, "one");
    expect((await rig.next()).text).toBe("heard one");
  });
});
