// The built page, in Chromium. Skipped if there is none on PATH.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { createGateway } from "../../dist/src/index.js";
import { FakeChannel } from "../../src/testing/index.ts";
import { dm, eventually, running } from "../server/support.ts";

const executablePath = process.env.PATH?.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

const shows = (locator: Locator, text: string | RegExp) => locator.getByText(text).first().waitFor();

describe.skipIf(!executablePath)("the page", () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await chromium.launch({ executablePath })));
  afterAll(() => browser.close());

  async function newTab(options?: BrowserContextOptions) {
    const page = await browser.newPage(options);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().includes("http://127.0.0.1:") || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    return page;
  }

  async function opened(messages: ReturnType<typeof dm>[] = [], options?: BrowserContextOptions) {
    const started = await running({}, createGateway);
    const telegram = new FakeChannel("telegram", { dmPolicy: "open" });
    await started.gateway.connect(telegram);
    for (const message of messages) await telegram.deliver(message).then(() => started.gateway.idle());
    const [page, link] = [await newTab(options), await started.gateway.pageLink()];
    await page.goto(link);
    await shows(page.locator("#chat"), /^Connected/);
    const say = (text: string) =>
      page
        .locator("#draft")
        .fill(text)
        .then(() => page.keyboard.press("Enter"));
    return { ...started, page, link, telegram, say, log: page.getByRole("log"), detail: page.locator("#session") };
  }

  it("is entered once by a link, and survives a reload", async () => {
    const { page, link, say, log, gateway } = await opened();
    expect(page.url()).not.toContain("#");
    await say("hello");
    await shows(log, "re: hello");
    await page.reload();
    await shows(log, "re: hello");

    const stranger = await newTab();
    await stranger.goto(link);
    await shows(stranger.locator("body"), "needs a new link");
    await stranger.goto(await gateway.pageLink());
    await shows(stranger.locator("#chat"), /^Connected/);
  });

  it("takes the terminal's replies after /dock-web, and gives them back when it closes", async () => {
    const { page, log, detail, terminal: open } = await opened();
    const terminal = await open();
    await terminal.say("/dock-web");
    await terminal.say("where am I");
    await shows(log, "re: where am I");
    await shows(detail.locator("#facts div", { hasText: "Dock" }), "web:owner");
    expect(terminal.texts()).toEqual([expect.stringContaining("Docked")]);
    await page.close();
    await eventually(async () => {
      await terminal.say("and now");
      expect(terminal.texts().at(-1)).toMatch(/no browser tab is open[^]*re: and now/);
    });
  });

  it("shows markup as text", async () => {
    const markup = '<img src="x"><b>bold</b>';
    const { page, say, log, detail } = await opened([{ ...dm("1", markup), senderName: markup } as never]);
    await shows(detail, `re: ${markup}`);
    await say(markup);
    await shows(log, `re: ${markup}`);
    expect(await page.locator("main img, main b").count()).toBe(0);
  });

  it("pages and searches, by keyboard", async () => {
    const { page, detail } = await opened(Array.from({ length: 30 }, (_, n) => dm(`${100 + n}`, `message ${n}`)));
    const side = page.locator("#side");
    await shows(side, "1–25 of 30");
    await page.getByRole("button", { name: "Older" }).press("Enter");
    await shows(side, "26–30 of 30");
    await page.getByRole("searchbox").pressSequentially("direct:107");
    await shows(side, "1–1 of 1");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await shows(detail, "re: message 7");
    await shows(detail, "(daily)");
    expect(Number(await detail.getByRole("meter").getAttribute("value"))).toBeGreaterThan(0);
  });

  it("loads earlier messages, and keeps them as new ones come", async () => {
    const { detail, telegram } = await opened(Array.from({ length: 30 }, (_, n) => dm("1", `message ${n}.`)));
    await detail.getByRole("button", { name: "Show earlier messages" }).click();
    await shows(detail, "re: message 0.");
    await telegram.deliver(dm("1", "latest"));
    await shows(detail, "re: latest");
    expect(await detail.locator(".message").count()).toBe(62);
  });

  it("resets a session once that is confirmed", async () => {
    const { page, detail, client } = await opened([dm("1", "hello")]);
    const earlier = async () => (await client.call<any>("session", { key: "telegram:direct:1" })).earlier;
    await detail.getByRole("button", { name: "Reset" }).click();
    await page.keyboard.press("Escape");
    expect(await earlier()).toHaveLength(0);
    await detail.getByRole("button", { name: "Reset" }).click();
    await page.getByRole("button", { name: "Reset session" }).click();
    await shows(detail, "Nothing has been said");
    expect(await earlier()).toHaveLength(1);
  });

  it("approves a pairing", async () => {
    const { page, gateway } = await opened();
    const discord = new FakeChannel("discord");
    await gateway.connect(discord);
    expect(await discord.deliver(dm("7", "knock"))).toBe("refused");
    await page.getByRole("button", { name: "Approve discord:7" }).click();
    await page.locator("#pairings").waitFor({ state: "hidden" });
    expect(await discord.deliver(dm("7", "hello"))).toBe("stored");
  });

  it("offers /export as a download", async () => {
    const { page, say, log } = await opened();
    await say("hello");
    await shows(log, "re: hello");
    await say("/export");
    const [download] = await Promise.all([page.waitForEvent("download"), log.getByRole("link").click()]);
    expect(readFileSync(await download.path(), "utf8")).toContain("re: hello");
  });

  it("keeps the draft when the gateway has gone", async () => {
    const { page, say, gateway } = await opened();
    await gateway.close();
    await shows(page.locator("#chat"), "Not connected");
    await say("unsent");
    await shows(page.getByRole("alert"), "not sent");
    expect(await page.locator("#draft").inputValue()).toBe("unsent");
  });

  it("fits a phone, one panel at a time", async () => {
    const { page, detail } = await opened([dm("9".repeat(80), "x".repeat(500))], {
      viewport: { width: 360, height: 700 },
    });
    await page.getByRole("button", { name: "Sessions", exact: true }).click();
    await page.locator("#sessions button").click();
    await shows(detail, "re: xxx");
    expect(await page.locator("#chat").isVisible()).toBe(false);
    const overflowing = await page.$$eval(
      "html, #session, #transcript",
      (all) => all.filter((one) => one.scrollWidth > one.clientWidth).length,
    );
    expect(overflowing).toBe(0);
    expect(await page.$eval("#transcript", (list) => list.scrollTop)).toBeGreaterThan(0);
  });
});
