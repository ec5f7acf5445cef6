import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { z } from "zod";
import { memoryStore } from "../../src/store/memory.ts";
import { FakeChannel, FakeClock } from "../../src/testing/index.ts";
import { dm } from "../server/support.ts";
import { newDatabase, serverUrl } from "../postgres/support.ts";
import { stateWithWorkspace } from "../support/dialogue.ts";
import { eventually } from "../support/waiting.ts";
import { bot, button, detailsOf, hides, logOf, onScreens, openSession, say, shows, view } from "./support.ts";

const rowsOf = (page) => page.getByRole("list", { name: "Sessions" }).locator(".name");
const inTopic = (topicId: string, topicName?: string) => ({
  origin: { chatType: "group", peerId: "5", chatId: "-1001234567890", topicId },
  senderName: "Rui",
  chatName: "Family",
  topicName,
  addressed: true,
});

onScreens((screen) => {
  it("admits only the first of two strangers on a double click, with a note and a way to revoke", async () => {
    const { open, gateway, client } = await bot(screen);
    const discord = new FakeChannel("discord");
    await gateway.connect(discord);
    await discord.deliver({ ...dm("7", "knock"), senderName: "Ann" });
    await discord.deliver({ ...dm("8", "knock"), senderName: "Bob" });
    const page = await open();
    await view(page, "People");
    const [ann, bob] = [button(page, "Approve Ann (discord:7)"), button(page, "Approve Bob (discord:8)")];
    const [annsPlace, bobsPlace] = [(await ann.boundingBox())!, await bob.boundingBox()];
    await ann.dblclick();
    await shows(page, "Ann (discord:7) is approved");
    await button(page, "Approved").waitFor();
    // A slow second click, after the page has heard of the first.
    await page.mouse.click(annsPlace.x + 20, annsPlace.y + 10);
    expect(await bob.boundingBox()).toEqual(bobsPlace);
    expect(await client.call("pairings")).toMatchObject({ approved: [{ name: "Ann" }], pending: [{ name: "Bob" }] });

    await button(page.getByRole("region", { name: "Admitted" }), "Revoke Ann (discord:7)").click();
    await button(page.getByRole("dialog", { name: "Revoke Ann (discord:7)?" }), "Revoke").click();
    await shows(page, "Ann (discord:7) is revoked");
    expect(await discord.deliver(dm("7", "hello"))).toBe("refused");
  });

  it("does not move the list of sessions under the pointer", async () => {
    const { open, hears, telegram, model } = await bot(screen);
    await hears("1", "hello", { senderName: "Ann" });
    await hears("2", "hello", { senderName: "Bob" });
    const page = await open();
    await view(page, "Sessions");
    await rowsOf(page).first().hover();
    await hears("3", "hello", { senderName: "Cem" });
    await shows(page, "Cem");
    await telegram.deliver(dm("1", "slow"));
    await model.next();
    await shows(page, "Running");
    expect(await rowsOf(page).allInnerTexts()).toEqual(["Bob", "Ann", "Cem"]);
    await page.getByRole("heading", { name: "Sessions" }).hover();
    await eventually(async () => expect(await rowsOf(page).allInnerTexts()).toEqual(["Cem", "Bob", "Ann"]));
  });

  it("gives the same context use as /status, after a turn and after a reset", async () => {
    const stateDir = stateWithWorkspace({ "AGENTS.md": "Be kind. ".repeat(700), "USER.md": "Likes tea. ".repeat(300) });
    const { open, terminal: attach } = await bot(screen, { stateDir });
    const terminal = await attach();
    const statusFigure = async () => {
      await terminal.say("/status");
      return /[\d,]+ of 8,000 tokens \(\d+%/.exec(terminal.texts().at(-1)!)![0];
    };
    await terminal.say("hello");
    const page = await open();
    await openSession(page, "Main session");
    const details = await detailsOf(page, screen);
    expect(await statusFigure()).toBe("1,234 of 8,000 tokens (15%");
    await shows(details, "1,234 of 8,000 tokens (15%");
    await terminal.say("/reset");
    const figure = await statusFigure();
    expect(figure).toMatch(/^[2-9],\d{3} /);
    await shows(details, `About ${figure}`);
  });

  it("says that yesterday's session has expired, with a year and a zone", async () => {
    const clock = new FakeClock();
    const { open, hears } = await bot(screen, { clock, config: { session: { timezone: "UTC" } } });
    await hears("1", "hello", { senderName: "Ann" });
    const page = await open();
    await openSession(page, "Ann");
    const details = await detailsOf(page, screen);
    await shows(details, /^8 Jan 2030, 04:00 UTC \(daily\)$/);
    await clock.advance("1d");
    await page.reload();
    await shows(details, "Expired on 8 Jan 2030, 04:00 UTC (daily). The next message begins a new session.");
  });

  it("finds an account, a name without its accent, a username and a linked account", async () => {
    const config = { session: { identityLinks: { bea: ["telegram:202", "slack:U0BEA"] } } };
    const { open, hears } = await bot(screen, { config });
    await hears("101", "hello", { senderName: "José Silva", username: "zeca" });
    await hears("202", "hello", { senderName: "Bea" });
    const page = await open();
    await view(page, "Sessions");
    const searches = [
      ["telegram:101", "José Silva"],
      ["slack:U0BEA", "Bea"],
      ["jose", "José Silva"],
      ["telegram:202", "Bea"],
      ["@Zeca", "José Silva"],
      ["nobody"],
      ["silva JOSÉ", "José Silva"],
    ];
    for (const [search, ...names] of searches) {
      await page.getByRole("searchbox").fill(search!);
      await eventually(async () => expect(await rowsOf(page).allInnerTexts()).toEqual(names));
    }
  });

  it("puts names first for two topics of one group, and says what a reset will cancel", async () => {
    const { open, hears, telegram, model, gateway } = await bot(screen);
    await hears("5", "hello", inTopic("11", "Trips"));
    await hears("5", "hello", inTopic("12"));
    await telegram.deliver({ text: "slow", ...inTopic("11") } as never);
    await model.next();
    for (const text of ["two", "three"]) await telegram.deliver({ text, ...inTopic("11") } as never);
    const page = await open();
    await view(page, "Sessions");
    await shows(page, "Trips · Family");
    expect((await rowsOf(page).allInnerTexts()).sort()).toEqual(["Trips · Family", "topic 12 · Family"]);
    await openSession(page, "Trips");
    await shows(logOf(page), /^Rui$/);
    await button(await detailsOf(page, screen), "Reset…").click();
    const dialog = page.getByRole("dialog", { name: "Reset Trips · Family?" });
    await shows(dialog, "This will stop the turn that is running and cancel 2 waiting messages.");
    await button(dialog, "Reset session").click();
    await shows(page, "Trips · Family has a new session.");
    await gateway.idle();
    expect(model.requests).toHaveLength(3);
  });

  it("shows failed, running and waiting turns, and an earlier session", async () => {
    const { open, hears, telegram, model } = await bot(screen);
    await hears("1", "about yesterday", { senderName: "Ann" });
    await hears("1", "/new");
    await hears("1", "please fail");
    const page = await open();
    await view(page, "Sessions");
    await shows(page.getByRole("link", { name: "Ann" }), "Failed");
    await openSession(page, "Ann");
    await shows(logOf(page), "This turn failed");
    await shows(logOf(page), "Your credit is used up.");
    await telegram.deliver(dm("1", "slow"));
    await telegram.deliver(dm("1", "next in line"));
    (await model.next()).write("Half of it");
    for (const text of ["Half of it", "Answering…", "next in line", /^Waiting$/]) await shows(logOf(page), text);

    const details = await detailsOf(page, screen);
    await details.getByRole("link", { name: "about yesterday" }).click();
    await shows(logOf(page), "re: about yesterday");
    await shows(page, "An earlier session");
    await hides(page, "Half of it");
    const download = page.waitForEvent("download");
    await button(await detailsOf(page, screen), "Export").click();
    expect(readFileSync(await (await download).path(), "utf8")).toContain("re: about yesterday");
  });

  it("keeps the search, the page and the open session through a reload and Back", async () => {
    const clock = new FakeClock();
    const { open, hears } = await bot(screen, { clock, store: memoryStore(), agent: ({ text }) => `re: ${text}` });
    for (let n = 0; n < 33; n++) {
      // Sessions of the same millisecond would be listed by key.
      await clock.advance("1s");
      await hears(`${100 + n}`, `message ${n}.`, { senderName: n ? `Guest ${n}.` : "Ann" });
    }
    const page = await open();
    await view(page, "Sessions");
    await page.getByRole("searchbox").fill("guest");
    await shows(page, "1–30 of 32");
    await page.getByRole("link", { name: "Older" }).click();
    await shows(page, "31–32 of 32");
    await page.getByRole("link", { name: "Guest 1." }).click();
    await page.reload();
    await shows(page, "re: message 1.");
    await page.goBack();
    await shows(page, "31–32 of 32");
    expect(await page.getByRole("searchbox").inputValue()).toBe("guest");
  });

  it("jumps to the start of 2,000 turns, and needs one round trip for a new message on a slow line", async () => {
    const store = memoryStore();
    const { open, hears, client } = await bot(screen, { store, agent: ({ text }) => `re: ${text}` });
    await hears("1", "the very first", { senderName: "Ann" });
    const { sessionId, row } = await client.call<any>("session", { key: "telegram:direct:1" });
    const append = Array.from({ length: 4000 }, (_, n) => ({
      type: "message",
      id: `e${n}`,
      parentId: n ? `e${n - 1}` : row.lastEntryId,
      timestamp: new Date().toISOString(),
      message: { role: n % 2 ? "assistant" : "user", content: `line ${n}.` },
    }));
    const sessions = [{ key: "agent:main:telegram:direct:1", patch: { lastEntryId: "e3999" } }];
    await store.commit({ sessions, transcripts: [{ name: `${sessionId}.jsonl`, append }] });
    const page = await open();
    await openSession(page, "Ann");
    await shows(page, "line 3999.");
    await button(page, "Show earlier messages").click();
    await shows(page, "line 3880.");
    await page.getByRole("link", { name: "Jump to the start" }).click();
    await shows(page, "re: the very first");
    await button(page, "Show later messages").click();
    await shows(page, "line 117.");
    await button(page, "Jump to the latest").click();
    await shows(page, "line 3999.");

    const network = await page.context().newCDPSession(page);
    await network.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 150,
      downloadThroughput: -1,
      uploadThroughput: -1,
    });
    const sizes: Promise<number>[] = [];
    page.on("response", (response) => {
      if (response.url().endsWith("/conversation")) sizes.push(response.json().then(({ messages }) => messages.length));
    });
    await hears("1", "news");
    await shows(page, "re: news");
    // Only what is new is sent, at once: the question, the answer, and the summary that so long a history needed.
    expect((await Promise.all(sizes)).filter(Boolean)).toEqual([3]);
  });

  it("lists open approvals and scheduled messages, and answers or cancels the one that it names", async () => {
    const refunds: object[] = [];
    const refund = {
      inputSchema: z.object({ euros: z.number() }),
      needsApproval: true,
      execute: (input) => refunds.push(input),
    };
    const { open, telegram, model, gateway } = await bot(screen, { tools: { refund } });
    for (const [euros, senderName] of [
      [5, "Ann"],
      [7, "Bob"],
    ] as const) {
      await telegram.deliver({ ...dm(`${euros}`, "slow"), senderName });
      (await model.next()).call("refund", { euros });
      await gateway.idle();
    }
    const page = await open();
    await openSession(page, "Ann");
    await shows(page.getByRole("group", { name: "Approval of refund for Ann" }), '"euros": 5');
    await view(page, "Overview");
    await button(page, "Approve refund for Bob").click();
    const dialog = page.getByRole("dialog", { name: "Approve refund for Bob?" });
    await shows(dialog, '"euros": 7');
    await button(dialog, "Approve").click();
    await eventually(() => expect(refunds).toEqual([{ euros: 7 }]));

    const at = new Date("2099-03-04T09:00Z");
    const { id } = await gateway.send("telegram:5", "How was it?", { at });
    const other = await gateway.ask("telegram:7", "Remind them of the parcel.", { at });
    await shows(page, "4 Mar 2099, 09:00 UTC");
    await button(page, "Cancel the message for telegram:5").click();
    await button(page.getByRole("dialog"), "Cancel the message").click();
    await shows(page, "The message for telegram:5 is cancelled.");
    expect([await gateway.cancel(id), await gateway.cancel(other.id)]).toEqual([false, true]);
    await page.getByRole("heading", { name: "Overview" }).hover();
    await shows(page.getByRole("region", { name: "Scheduled messages" }), "None.");
  });

  it("asks for nothing while nothing changes", async () => {
    const { open } = await bot(screen);
    const page = await open();
    await page.clock.install();
    await page.reload();
    await say(page, "hello");
    await shows(page, "re: hello");
    await page.clock.runFor(2000);
    await eventually(async () => {
      const requests: string[] = [];
      page.on("request", (request) => requests.push(request.url()));
      await page.clock.runFor(5000);
      // Any request that a timer made is reported before this one is answered.
      await page.evaluate(() => fetch("/health").then(() => {}));
      expect(requests).toEqual([expect.stringMatching(/health$/)]);
    });
  });

  it.skipIf(!serverUrl)(
    "follows what another gateway does on PostgreSQL, and keeps the web chat's files there",
    async () => {
      const config = { store: { url: await newDatabase() } };
      const [{ open }, other] = [await bot(screen, { config }), await bot(screen, { config })];
      const page = await open();
      await (await other.terminal()).say("from afar");
      await shows(page, "re: from afar");
      await say(page, "/export");
      await button(page, /^Download/).waitFor();
      await button(await other.open(), /^Download/).waitFor();
    },
  );

  it("names an MCP server that does not run", async () => {
    const config = { mcp: { servers: { shop: { command: "hawser-no-such-program" } } } };
    const page = await (await bot(screen, { config })).open();
    await view(page, "Overview");
    await shows(page, "The MCP server shop is not running.");
    await shows(page.getByRole("region", { name: "MCP servers" }), "Last fault:");
  });

  it("says whether the bot is well, with causes, and counts turns and tokens through a restart", async () => {
    const first = await bot(screen);
    await first.hears("1", "hello", { senderName: "Ann" });
    await first.gateway.close();
    const { open, hears, gateway } = await bot(screen, { stateDir: first.stateDir });
    const page = await open();
    await view(page, "Overview");
    await shows(page, "All is well");
    await hears("1", "again");
    await hears("1", "/status");
    await hears("1", "now fail");
    for (const text of ["2 finished", "1 failed", "2,468 in", "112 out", "1 failure in the last hour"])
      await shows(page, text);
    await shows(page.getByRole("region", { name: "Latest failures" }), "Your credit is used up.");

    await gateway.connect({
      channel: "matrix",
      send: async () => {},
      listen: () => Promise.reject(new Error("The token was revoked.")),
    });
    await shows(page, "Something is failing");
    await shows(page.getByRole("region", { name: "Channels" }), "The token was revoked.");
    await page.getByRole("link", { name: "Ann" }).click();
    await shows(page, "re: again");
  });
});
