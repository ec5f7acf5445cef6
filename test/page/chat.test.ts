import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { z } from "zod";
import { deferred, eventually } from "../support/waiting.ts";
import {
  anotherTab,
  bot,
  button,
  draftOf,
  hides,
  isConnected,
  logOf,
  newBrowser,
  onScreens,
  PICTURE,
  say,
  shows,
  textsOf,
  view,
} from "./support.ts";

const OWNER = { owner: ["telegram:1"] };
const distanceFromEnd = (page) => logOf(page).evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight);
const saved = async (page, control) => {
  const [download] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await download.path());
};

onScreens((screen) => {
  it("renders code, a link and a table, and leaves HTML and remote pictures inert", async () => {
    const { open, model } = await bot(screen);
    const page = await open();
    const markup = '<img src="x" onerror="alert(1)"><b>bold</b>';
    await say(page, `slow ${markup}`);
    const answer = await model.next();
    answer.write("Use **this** &copy; 2*3*4:\n\n```js\nlet a = '<i>' + 'x'.repeat(200); // " + "long ".repeat(40));
    await logOf(page).locator("pre code").waitFor();
    answer.end(
      `\n\`\`\`\n\n| Plan | Price |\n|---|--:|\n| Basic | 5 |\n\n[docs](https://example.com/a?b=1&amp;c=2) [bad](javascript:alert(1)) ![cat](https://example.com/cat.png)\n\n${markup}`,
    );
    const log = logOf(page).getByRole("article", { name: "Answer" });
    await log.getByRole("cell", { name: "Basic" }).waitFor();
    await shows(log, markup);
    await shows(log, "Use this © 2*3*4:");
    expect(await log.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")))).toEqual([
      "https://example.com/a?b=1&c=2",
      "https://example.com/cat.png",
    ]);
    expect(await log.locator("pre code").evaluate((code) => getComputedStyle(code).fontFamily)).toContain("monospace");
    expect(await logOf(page).locator("img, b, i").count()).toBe(0);
    expect(await logOf(page).evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  });

  it("shows the session's own conversation in a second tab, docked questions included, and each thing once", async () => {
    const { open, hears, terminal, gateway } = await bot(screen, { config: OWNER });
    await (await terminal()).say("from the terminal");
    const page = await open();
    await hears("1", "/dock-web");
    await hears("1", "from Telegram");
    await say(page, "from here\nin two lines");
    await shows(page, "re: from here");
    await gateway.idle();
    await say(page, "/whoami");
    await shows(page, "You are web:owner");
    const expected = [
      "from the terminal",
      "re: from the terminal",
      expect.stringContaining("continues here"),
      "from Telegram",
      "re: from Telegram",
      "from here\nin two lines",
      "re: from here\nin two lines",
      "/whoami",
      expect.stringContaining("You are web:owner"),
    ];
    for (const tab of [page, await anotherTab(page)])
      await eventually(async () => expect(await textsOf(tab)).toEqual(expected));
  });

  it("shows an answer as unfinished after leaving in its middle, and whole once it has ended", async () => {
    const { open, model } = await bot(screen);
    const page = await open();
    await say(page, "slow");
    const answer = await model.next();
    answer.write("The first half");
    await shows(page, "The first half");
    await page.goto("about:blank");
    await page.goBack();
    await shows(page, "The first half");
    await shows(page, "Answering…");
    answer.end(", and the second.");
    await hides(page, "Answering…");
    expect(await textsOf(page)).toEqual(["slow", "The first half, and the second."]);
  });

  it("works in seven tabs, also after the one that holds the stream has closed", async () => {
    const page = await (await bot(screen)).open();
    const tabs = [page];
    while (tabs.length < 7) tabs.push(await anotherTab(page));
    await say(page, "one");
    for (const tab of tabs) await shows(tab, "re: one");
    await tabs.pop()!.close();
    await say(tabs[3]!, "two");
    for (const tab of tabs) await shows(tab, "re: two");
  });

  it("ends a docked turn that the terminal stops, and has a Stop button of its own", async () => {
    const { open, model, terminal: attach } = await bot(screen);
    const [page, terminal] = [await open(), await attach()];
    await terminal.say("/dock-web");
    const asked = terminal.say("slow one");
    (await model.next()).write("So far");
    await shows(page, "So far");
    await Promise.all([terminal.say("/stop"), asked]);
    await hides(page, "Answering…");
    await shows(logOf(page), /^Stopped$/);

    await say(page, "slow two");
    await model.next();
    await say(page, "never answered");
    await shows(logOf(page), /^Waiting$/);
    await button(page, "Stop").click();
    await shows(page, /cancelled 1 waiting message/);
    await hides(page, "Answering…");
    await button(page, "Stop").waitFor({ state: "hidden" });
    await eventually(async () =>
      expect((await textsOf(page)).filter((text) => text === "never answered")).toHaveLength(1),
    );
  });

  it("streams 30,000 characters, keeps a selection, and follows through a resize", async () => {
    const { open, model } = await bot(screen);
    const page = await open();
    const paragraphs = (from: number) =>
      Array.from({ length: 30 }, (_, n) => `\n\nPart ${from + n}. ${"Some words to read. ".repeat(25)}`).join("");
    const selection = () => page.evaluate(() => String(getSelection()));
    await say(page, "slow");
    const answer = await model.next();
    answer.write("Keep these words");
    await shows(page, "Keep these words");
    await page
      .getByText("Keep these words")
      .evaluate(({ firstChild: text }) => getSelection()!.setBaseAndExtent(text!, 0, text!, 16));
    answer.write(` as they grow.${paragraphs(0)}`);
    await shows(page, "Part 29.");
    expect(await selection()).toBe("Keep these words");

    const { width, height } = page.viewportSize()!;
    await page.setViewportSize({ width: Math.round(width * 0.85), height: height - 150 });
    answer.write(paragraphs(30));
    await shows(page, "Part 59.");
    expect((await textsOf(page))[1]!.length).toBeGreaterThan(30_000);
    await eventually(async () => expect(await distanceFromEnd(page)).toBeLessThan(2));

    await logOf(page).evaluate((log) => log.scrollTo(0, 100));
    await button(page, "Jump to the latest").waitFor();
    answer.end("\n\nThe end.");
    await hides(page, "Answering…");
    expect(await selection()).toBe("Keep these words");
    expect(await logOf(page).evaluate((log) => log.scrollTop)).toBe(100);
  });

  it("keeps the draft and an export through a reload and Back", async () => {
    const { open, gateway } = await bot(screen);
    const page = await open();
    await say(page, "hello");
    await shows(page, "re: hello");
    // The page shows an answer before it is stored, and /export does not wait for that.
    await gateway.idle();
    await say(page, "/export");
    await button(page, /^Download/).waitFor();
    await draftOf(page).fill("half a thought");
    await page.reload();
    await view(page, "People");
    await page.goBack();
    expect(await draftOf(page).inputValue()).toBe("half a thought");
    expect(String(await saved(page, button(page, /^Download/)))).toContain("re: hello");
  });

  it("says that the gateway has stopped and how to get back, and then has the reply that came with no tab open", async () => {
    const { open, gateway, stateDir, port } = await bot(screen);
    const page = await open();
    await gateway.close();
    await shows(page.getByRole("alert"), "The gateway has stopped");
    await shows(page.getByRole("alert"), "hawser page");
    expect(await page.locator(".stale").count()).toBe(1);
    await say(page, "unsent");
    await shows(page, "The message was not sent");
    expect(await draftOf(page).inputValue()).toBe("unsent");

    const second = await bot(screen, { stateDir, config: { gateway: { apiPort: port } } });
    await shows(page, "The gateway has restarted");
    const body = new FormData();
    body.set("id", "1");
    body.set("text", "/whoami");
    await fetch(`http://127.0.0.1:${port}/page/say`, {
      method: "POST",
      body,
      headers: { authorization: `Bearer ${second.secret}` },
    });
    await second.gateway.close();

    const third = await bot(screen, { stateDir, config: { gateway: { apiPort: port } } });
    await page.goto(await third.gateway.pageLink());
    await shows(page, "You are web:owner");
    expect(await draftOf(page).inputValue()).toBe("unsent");
    expect(await third.client.call("status")).toMatchObject({ failures: [] });
  });

  it("clears its errors after going offline and returning, and catches up", async () => {
    const { open, hears } = await bot(screen, { config: OWNER });
    const page = await open();
    await page.context().setOffline(true);
    await shows(page.getByRole("alert"), "The gateway is not answering");
    await say(page, "while away");
    await shows(page, "The message was not sent");
    await hears("1", "missed");
    await page.context().setOffline(false);
    await shows(page, "re: missed");
    await eventually(async () => expect(await page.getByRole("alert").count()).toBe(0));
    await button(page, "Send").click();
    await shows(page, "re: while away");
  });

  it("is usable on its side, and by keyboard alone", async () => {
    const { open, hears } = await bot(screen);
    for (let n = 0; n < 3; n++) await hears(`10${n}`, `message ${n}`);
    const page = await open();
    await page.getByRole("button", { name: "Skip to the message box" }).press("Enter");
    await page.keyboard.type("typed");
    await page.keyboard.press("Enter");
    await shows(page, "re: typed");
    expect(await page.evaluate(() => document.querySelector("a, button")!.textContent)).toContain("Skip to");

    await page.getByRole("link", { name: "Sessions" }).press("Enter");
    await page.getByRole("link", { name: "telegram 100" }).waitFor();
    await page.getByRole("searchbox").focus();
    for (const key of ["Tab", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await shows(page, "re: message 1");

    await page.setViewportSize({ width: 780, height: 360 });
    expect((await logOf(page).boundingBox())!.height).toBeGreaterThan(290);
    await view(page, "Chat");
    await shows(page, "re: typed");
    expect((await logOf(page).boundingBox())!.height).toBeGreaterThan(230);
  });

  it("folds tool calls, shows pictures and files, and presses buttons", async () => {
    const found = deferred<object>();
    const tools = { lookUp: { inputSchema: z.object({ order: z.string() }), execute: () => found.promise } };
    const { open, model, gateway } = await bot(screen, { tools });
    const long = `a long wish ${"x".repeat(100)}`;
    gateway.command("receipt", () => ({
      text: "Your **receipt**",
      files: [
        { name: "stamp.png", mimeType: "image/png", data: PICTURE },
        { name: "receipt.pdf", mimeType: "application/pdf", data: Buffer.from([0, 255, 1]) },
      ],
      buttons: [
        { label: "More", send: long },
        { label: "Shop", url: "https://example.com/" },
      ],
    }));
    const page = await open();
    await say(page, "slow");
    (await model.next()).call("lookUp", { order: "A1" });
    const call = logOf(page).getByRole("group");
    await shows(call, "Running");
    await call.getByText("lookUp").click();
    found.resolve({ status: "shipped" });
    await shows(call, '"status": "shipped"');
    (await model.next()).end("It has shipped.");
    await hides(page, "Answering…");
    expect(await call.getByText('"status": "shipped"').isVisible()).toBe(true);
    await call.getByText("lookUp").click();
    await hides(call, '"status": "shipped"');

    await say(page, "/receipt");
    await eventually(async () =>
      expect(await page.getByAltText("stamp.png").evaluate((img: any) => img.naturalWidth)).toBe(1),
    );
    expect([...(await saved(page, button(page, /^Download receipt.pdf/)))]).toEqual([0, 255, 1]);
    expect(await page.getByRole("link", { name: "Shop" }).getAttribute("href")).toBe("https://example.com/");
    await button(page, "More").dblclick();
    await shows(page, `re: ${long}`);
    await gateway.idle();
    expect(model.requests).toHaveLength(3);
  });

  it("shows the files and buttons of an agent's answer once", async () => {
    const files = [{ name: "stamp.png", mimeType: "image/png", data: PICTURE }];
    const agent = () => ({ text: "Here.", files, buttons: [{ label: "Again", send: "again" }] });
    const { open, gateway } = await bot(screen, { agent });
    const page = await open();
    await say(page, "one");
    await page.getByAltText("stamp.png").waitFor();
    await gateway.idle();
    await say(page, "/whoami");
    await shows(page, "You are");
    expect(await textsOf(page)).toEqual([
      "one",
      expect.stringMatching(/^Here\.\s+Download\s+Again$/),
      "/whoami",
      expect.any(String),
    ]);
    expect(await page.getByAltText("stamp.png").count()).toBe(1);
  });

  it("shows what code sends to it once, and a remark under an answer", async () => {
    const { open, gateway } = await bot(screen);
    await gateway.send("web:owner", "Sent with no tab open.");
    await gateway.idle();
    const page = await open();
    await gateway.send("web:owner", "Off the record.", { record: false });
    await shows(page, "Off the record.");
    await say(page, "/usage on");
    await say(page, "hello");
    await shows(page, "1,234 tokens in");
    await gateway.idle();
    const texts = await textsOf(page);
    expect(texts.slice(0, 2)).toEqual(["Sent with no tab open.", "Off the record."]);
    expect(texts.slice(-2)).toEqual(["re: hello", expect.stringMatching(/^\(local\/small/)]);
  });

  it("asks for an approval once, and runs the tool when its button is pressed", async () => {
    const refunds: object[] = [];
    const refund = {
      inputSchema: z.object({ euros: z.number() }),
      needsApproval: true,
      execute: (input) => refunds.push(input),
    };
    const { open, model } = await bot(screen, { tools: { refund } });
    const page = await open();
    await say(page, "slow");
    (await model.next()).call("refund", { euros: 5 });
    await shows(page, "Held for approval");
    await button(page, "Approve").waitFor();
    await eventually(async () => expect(await button(page, /^Approve/).count()).toBe(1));
    expect(refunds).toEqual([]);
    await button(page, "Approve").click();
    await shows(logOf(page), /^re: .*has been approved/);
    expect(refunds).toEqual([{ euros: 5 }]);
  });

  it("gives the cause of each failure once, wherever the message was typed", async () => {
    const { open, terminal } = await bot(screen);
    const page = await open();
    await say(page, "here it will fail");
    await shows(page, /^Sorry.*Your credit is used up/);
    await eventually(async () => expect(await page.getByText("Your credit is used up").count()).toBe(1));
    await (await terminal()).say("there it will fail");
    await eventually(async () => expect(await page.getByText("Your credit is used up").count()).toBe(2));
  });

  it("marks what /undo took back, and nothing else", async () => {
    const page = await (await bot(screen)).open();
    for (const text of ["one", "two"]) {
      await say(page, text);
      await shows(page, `re: ${text}`);
    }
    await say(page, "/undo");
    await shows(page, "The last exchange was taken back.");
    expect(await page.locator(".undone .content").allInnerTexts()).toEqual(["two", "re: two"]);
  });

  it("uploads files to the model, and refuses one that is too large", async () => {
    const { open, model } = await bot(screen);
    const page = await open();
    const picker = page.locator("input[type=file]");
    await picker.setInputFiles({
      name: "huge.bin",
      mimeType: "application/zip",
      buffer: Buffer.alloc(10 * 2 ** 20 + 1),
    });
    await shows(page.getByRole("alert"), "huge.bin is larger than 10 MiB");
    await picker.setInputFiles([
      { name: "dot.png", mimeType: "image/png", buffer: PICTURE },
      { name: "notas é.txt", mimeType: "text/plain", buffer: Buffer.from("the secret ingredient") },
    ]);
    await say(page, "what are these?");
    await page.getByAltText("dot.png").waitFor();
    expect(String(await saved(page, button(page, /^Download notas é.txt/)))).toBe("the secret ingredient");
    await shows(page, "re: what are these?");
    const request = JSON.stringify(model.requests[0]!.body);
    expect(request).toContain("the secret ingredient");
    expect(request).toContain(PICTURE.toString("base64"));
  });

  it("is entered once by a link, and gives a dock's replies back when its last tab closes", async () => {
    const { gateway, terminal: attach } = await bot(screen);
    const link = await gateway.pageLink();
    const [page, stranger] = [await (await newBrowser(screen)).newPage(), await (await newBrowser(screen)).newPage()];
    await page.goto(link);
    await isConnected(page);
    expect(new URL(page.url()).hash).toBe("#/chat");
    await stranger.goto(link);
    await shows(stranger, "needs a new link");

    const terminal = await attach();
    await terminal.say("/dock-web");
    await shows(page, "Docked here");
    await page.close();
    await eventually(async () => {
      await terminal.say("/new and now");
      expect(terminal.texts().at(-1)).toMatch(/no browser tab is open[^]*re: and now/);
    });
    const reopened = await page.context().newPage();
    await reopened.goto(new URL("/", link).href);
    await shows(reopened, "re: and now");
  });
});
