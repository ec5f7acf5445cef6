import { Events, GatewayIntentBits, Routes } from "discord.js";
import { describe, expect, it } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { gate, MODELS, OPEN, recall, run } from "../docking/running.ts";
import { eventually } from "../support/waiting.ts";
import { adapterFor, ANN, BOB, hostClient, MODES, online, ROOM, serve, startRig, THREAD } from "./support.ts";

const namesOf = (rig) => rig.commands.map(({ name }) => name);
const published = (rig) => eventually(() => expect(namesOf(rig)).toContain("new"));
const overwrites = (rig) => rig.calls.filter(({ method }) => method.startsWith("PUT /applications")).length;

describe.each(MODES)("Discord commands, %s", (mode) => {
  it.each([
    ["DM", {}],
    ["room", { chatId: ROOM }],
    ["thread", { chatId: ROOM, threadId: THREAD }],
  ])("a native /new in a %s resets that conversation and no other", async (_, place: any) => {
    const { rig, hawser } = await serve(mode);
    const say = async (text) => {
      if (place.chatId) rig.group(place.chatId, ANN, text, { ...place, mention: true });
      else rig.dm(ANN, text);
      return (await rig.next()).text;
    };
    rig.dm(BOB, "other");
    await rig.next();
    await say("marker");
    for (const name of ["new", "status"]) {
      expect(await rig.slash(ANN, name, "", place)).toEqual({ acked: true });
      expect(await rig.next()).toMatchObject({ to: place.chatId ?? ANN, thread: place.threadId });
    }
    expect(await say("after")).toBe("heard after");
    rig.dm(BOB, "again");
    expect((await rig.next()).text).toBe("heard other again");
    expect(rig.thinking()).toBe(0);
    expect(Object.keys(await hawser.rows())).toHaveLength(2);
  });

  it("answers every command in the menu, and none reaches the agent", async () => {
    const { rig, hawser } = await serve(mode);
    await published(rig);
    for (const name of namesOf(rig)) {
      expect(await rig.slash(ANN, name), name).toEqual({ acked: true });
      await eventually(() => expect(rig.thinking(), name).toBe(0));
    }
    expect(hawser.turns).toEqual([]);
  });

  it("takes !new and @bot /new in a thread, but not !nice work or an edit", async () => {
    const { rig } = await serve(mode);
    const say = (text, options = {}) => (rig.group(ROOM, ANN, text, { threadId: THREAD, ...options }), rig.next());
    rig.group(ROOM, ANN, "room", { mention: true });
    await rig.next();
    await say("marker", { mention: true });
    await say("!new");
    expect((await say("one", { mention: true })).text).toBe("heard one");
    await say("/new", { mention: true });
    expect((await say("!nice work", { mention: true })).text).toBe("heard work");
    rig.emit("MESSAGE_UPDATE", { id: "9", channel_id: THREAD, guild_id: rig.guildId, content: "!new" });
    expect((await say("two", { mention: true })).text).toBe("heard work two");
    rig.group(ROOM, ANN, "again", { mention: true });
    expect((await rig.next()).text).toBe("heard room again");
  });

  it("completes model names, takes a prompt after one, and resets nothing on a typo", async () => {
    const { rig, hawser } = await serve(mode, { config: MODELS });
    await published(rig);
    expect((await rig.slash(ANN, "new", "EL-B", { typing: true })).choices).toEqual([
      expect.stringContaining("model-b"),
    ]);
    await rig.slash(ANN, "new", "model-b sum this up");
    await rig.next(({ text }) => text === "heard up");
    expect(hawser.turns[0]).toMatchObject({ text: "sum this up", model: { id: "model-b" } });
    await rig.slash(ANN, "new", "modle-b");
    await eventually(() => expect(rig.thinking()).toBe(0));
    rig.dm(ANN, "more");
    expect((await rig.next(({ text }) => text.startsWith("heard"))).text).toBe("heard up more");
  });

  it("defers before a slow store, and answers after it", async () => {
    const { rig, hawser } = await serve(mode);
    await published(rig);
    const store = gate();
    hawser.beforeStoring = () => store.opened;
    expect(await rig.slash(ANN, "status")).toEqual({ acked: true });
    expect([rig.thinking(), rig.sent.length]).toEqual([1, 0]);
    store.open();
    await rig.next();
    expect(rig.thinking()).toBe(0);
  });

  it("answers in the channel when the deferral fails or the token has expired", async () => {
    const { rig, hawser } = await serve(mode);
    await published(rig);
    expect((await rig.slash(ANN, "whoami", "", { late: true })).acked).toBe(false);
    expect((await rig.next()).text).toContain(ANN);
    const store = gate();
    hawser.beforeStoring = () => store.opened;
    await rig.slash(BOB, "whoami");
    rig.expireCommands();
    store.open();
    expect(await rig.next()).toMatchObject({ to: BOB, text: expect.stringContaining(BOB) });
  });

  it("answers once when the command comes twice, or its answer lands with a 5xx", async () => {
    const { rig, hawser } = await serve(mode);
    await published(rig);
    rig.fail({ status: 502, delivered: true });
    await rig.slash(ANN, "whoami");
    rig.repeat();
    await eventually(() => expect(hawser.receipts).toEqual(["stored", "duplicate"]));
    rig.dm(ANN, "one");
    await rig.next(({ text }) => text === "heard one");
    expect(rig.sent.map(({ text }) => text)).toEqual([expect.stringContaining(ANN), "heard one"]);
  });

  it("fills the placeholder after a kill", async () => {
    const { rig, hawser, restart } = await serve(mode);
    await published(rig);
    rig.fail({ status: 429, retryAfter: 600 });
    await rig.slash(ANN, "whoami");
    await eventually(() => expect(hawser.logged.join()).toContain("slow down"));
    await restart(await hawser.kill(), { agent: recall });
    expect((await rig.next()).text).toContain(ANN);
    expect(rig.thinking()).toBe(0);
  });

  it.each([
    { status: 503, delivered: false, isTaken: true, shown: ["next"] },
    { status: 503, delivered: true, isTaken: false, shown: ["answer", "next"] },
    { status: 400, delivered: false, isTaken: false, shown: ["next"] },
  ])("after a $status (landed: $delivered), the next message takes the placeholder: $isTaken", async (attempt) => {
    const rig = await startRig();
    const adapter = await adapterFor(mode, rig, OPEN);
    const hawser = await run(adapter);
    await online(rig);
    await published(rig);
    const store = gate();
    hawser.beforeStoring = () => store.opened;
    await rig.slash(ANN, "whoami");
    const [{ origin, replyHandle }] = hawser.received;
    const send = (text) => adapter.send({ ...origin, replyHandle }, { text, plain: true, nonce: text });
    rig.fail({ status: attempt.status, delivered: attempt.delivered });
    await expect(send("answer")).rejects.toThrow();
    await send("next");
    expect(rig.sent.map(({ text }) => text)).toEqual(attempt.shown);
    const { method } = rig.calls.findLast(({ params }) => params.content === "next");
    expect(method).toMatch(attempt.isTaken ? /^PATCH \/webhooks/ : /^POST \/channels/);
    store.open();
  });

  it("leaves no placeholder behind a host's command that says nothing", async () => {
    const { rig, hawser } = await serve(mode);
    hawser.gateway.command("quiet", { description: "Says nothing", run: () => {} });
    await rig.slash(ANN, "quiet");
    await rig.next();
    expect(rig.thinking()).toBe(0);
  });

  it("answers a command that is not admitted or cannot be stored", async () => {
    const { rig, hawser } = await serve(mode, {}, { groupPolicy: "disabled" });
    await published(rig);
    await rig.slash(ANN, "new", "", { chatId: ROOM });
    expect((await rig.next()).to).toBe(ROOM);
    hawser.beforeStoring = () => Promise.reject(new Error("disk full"));
    await rig.slash(ANN, "new");
    expect((await rig.next()).text).toContain("send it again");
    expect(rig.thinking()).toBe(0);
  });
});

describe.each(MODES)("Discord commands of a user-installed app, %s", (mode) => {
  const byUser = { authorizing_integration_owners: { 1: ANN } };

  it.each([
    ["a group DM", { interaction: { ...byUser, context: 2, channel: { id: "77", type: 3, recipients: [] } } }],
    ["a DM with someone else", { interaction: { ...byUser, context: 2 } }],
    ["a server that the bot has not joined", { chatId: ROOM, interaction: byUser }],
  ])("are refused in %s, where only the sender sees it", async (_, place) => {
    const { rig, hawser } = await serve(mode);
    await rig.slash(ANN, "sessions", "", place);
    expect(await rig.next()).toMatchObject({ text: expect.stringContaining("only in your DM"), raw: { flags: 64 } });
    expect(hawser.receipts).toEqual([]);
  });

  it("are registered for servers and the bot's DM only, also when an earlier start left them open", async () => {
    const { rig, hawser, restart } = await serve(mode);
    await published(rig);
    await hawser.gateway.close();
    for (const command of rig.commands) Object.assign(command, { contexts: null, integration_types: [0, 1] });
    await restart(hawser.stateDir);
    await eventually(() => {
      for (const { contexts, integration_types } of rig.commands) {
        expect([[0, 1], [0], [1]]).toContainEqual(contexts);
        expect(integration_types).toEqual([0]);
      }
    });
  });
});

describe("mounted on a host's Discord client", () => {
  const PING = { name: "ping", description: "The host's own" };
  const HELP = { name: "help", description: "The host's own" };

  async function host() {
    const rig = await startRig();
    const client = hostClient(rig);
    client.on(Events.InteractionCreate, (event: any) => {
      if (["ping", "help"].includes(event.commandName)) void event.reply(`host ${event.commandName}`);
    });
    const loggedIn = async () => {
      const ready = new Promise((resolve) => client.once(Events.ClientReady, resolve));
      await client.login(rig.config.token);
      await ready;
    };
    return { rig, client, loggedIn };
  }

  it("keeps the host's commands, lets its /help win, and stays right over restarts", async () => {
    const { rig, client, loggedIn } = await host();
    await loggedIn();
    await client.application!.commands.set([PING, HELP]);
    const hosts = structuredClone(rig.commands);
    const first = await run(discord(client, OPEN));
    first.gateway.command("extra", { description: "x".repeat(100), run: () => "extra" });
    await eventually(() => expect(namesOf(rig)).toContain("extra"));
    expect(rig.commands.slice(0, 2)).toEqual(hosts);
    await rig.slash(ANN, "help");
    expect((await rig.next()).text).toBe("host help");
    expect(first.receipts).toEqual([]);
    await first.gateway.close();

    const second = await run(discord(client, OPEN));
    await eventually(() => expect(namesOf(rig)).not.toContain("extra"));
    await second.gateway.close();
    const writes = overwrites(rig);
    await run(discord(client, OPEN));
    await rig.slash(ANN, "whoami");
    expect((await rig.next()).text).toContain(ANN);
    expect(overwrites(rig)).toBe(writes);
    expect(rig.commands.slice(0, 2)).toEqual(hosts);
  });

  it("puts its commands back after the host's bulk overwrite, and gives up a name that the host takes", async () => {
    const { rig, client, loggedIn } = await host();
    client.once(Events.ClientReady, ({ application }) => void application.commands.set([PING]));
    const [hawser] = await Promise.all([run(discord(client, OPEN)), loggedIn()]);
    await eventually(() => expect(namesOf(rig)).toEqual(expect.arrayContaining(["ping", "new"])));
    await client.application!.commands.set([PING]);
    await eventually(() => expect(namesOf(rig)).toEqual(expect.arrayContaining(["ping", "new"])));
    await client.application!.commands.create(HELP);
    await rig.slash(ANN, "help");
    expect((await rig.next()).text).toBe("host help");
    expect(hawser.receipts).toEqual([]);
  });

  it("leaves a guild command of the same name to the host", async () => {
    const { rig, client, loggedIn } = await host();
    await loggedIn();
    await client.rest.put(Routes.applicationGuildCommands(rig.botUserId, rig.guildId), { body: [HELP] });
    const hawser = await run(discord(client, OPEN));
    await published(rig);
    await rig.slash(ANN, "help", "", { chatId: ROOM });
    expect((await rig.next()).text).toBe("host help");
    expect(hawser.receipts).toEqual([]);
  });

  it("fits into what is left of Discord's 100 commands", async () => {
    const { rig, client, loggedIn } = await host();
    await loggedIn();
    await client.application!.commands.set(Array.from({ length: 98 }, (_, i) => ({ ...PING, name: `ping${i}` })));
    const { logged } = await run(discord(client, OPEN));
    await eventually(() => expect(rig.commands).toHaveLength(100));
    expect(logged.join()).toContain("only when typed");
  });

  it("leaves to the host what `when` refuses, and the whole client once closed", async () => {
    const { rig, client, loggedIn } = await host();
    await loggedIn();
    const when = (event) => {
      if (event.content === "throws") throw new Error("a fault in the filter");
      return event.content !== "mine";
    };
    const { gateway, logged } = await run(discord(client, { ...OPEN, when }));
    for (const text of ["mine", "throws", "yours"]) rig.dm(ANN, text);
    expect((await rig.next()).text).toBe("heard yours");
    expect(logged.join()).toContain("a fault in the filter");
    await gateway.close();
    expect([client.isReady(), client.listenerCount(Events.MessageCreate)]).toEqual([true, 0]);
    expect(client.listenerCount(Events.InteractionCreate)).toBe(1);
  });

  it("says what the client lacks for DMs", async () => {
    const rig = await startRig();
    const client = hostClient(rig, {
      intents: [GatewayIntentBits.Guilds, GatewayIntentBits.GuildMessages],
      partials: [],
    });
    await client.login(rig.config.token);
    const { logged } = await run(discord(client));
    expect(logged.join()).toMatch(/will not receive DMs: add GatewayIntentBits.DirectMessages.*Partials.Channel/);
  });
});
