// The built page in Chromium, against a real gateway. The tests are skipped if there is no Chromium on PATH.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import type { GatewayOptions } from "../../src/gateway/gateway.ts";
import { FakeChannel } from "../../src/testing/index.ts";
import { dm, running } from "../server/support.ts";
import { slowModel } from "./slow-model.ts";

const executablePath = process.env.PATH?.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

export const SCREENS = {
  desktop: { viewport: { width: 1366, height: 820 } },
  phone: { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true },
} satisfies Record<string, BrowserContextOptions>;

export type Screen = keyof typeof SCREENS;

/** One red pixel. */
export const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);

let browser: Browser;

/** Runs the tests on each screen, in one browser. */
export function onScreens(tests: (screen: Screen) => void, screens = Object.keys(SCREENS) as Screen[]) {
  describe.skipIf(!executablePath)("the page", () => {
    beforeAll(async () => void (browser = await chromium.launch({ executablePath })));
    afterAll(() => browser.close());
    describe.each(screens)("on a %s", tests);
  });
}

export const shows = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();
export const hides = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).first().waitFor({ state: "hidden" });
export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });
export const logOf = (page: Page) => page.getByRole("log");
export const textsOf = (page: Page) => logOf(page).locator(".content").allInnerTexts();
export const draftOf = (page: Page) => page.getByRole("textbox", { name: "Message" });
export const view = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();

export async function say(page: Page, text: string) {
  await draftOf(page).fill(text);
  await draftOf(page).press("Enter");
}

export async function openSession(page: Page, name: string | RegExp) {
  await view(page, "Sessions");
  await page.getByRole("list", { name: "Sessions" }).getByRole("link", { name }).click();
}

/** On a phone the details take the transcript's place. */
export async function detailsOf(page: Page, screen: Screen) {
  if (screen === "phone") await page.getByRole("link", { name: "Details" }).click();
  return page.getByRole("complementary");
}

/** A browser of its own. A test fails if its page throws, breaks the security policy or asks another host for anything. */
export async function newBrowser(screen: Screen, options?: BrowserContextOptions) {
  const context = await browser.newContext({ ...SCREENS[screen], timezoneId: "UTC", ...options });
  context.setDefaultTimeout(20_000);
  const faults: string[] = [];
  context.on("weberror", (failure) => faults.push(failure.error().stack!));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on(
    "request",
    (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context;
}

/** A gateway with the slow model and a Telegram that admits anyone. Its page opens when `open` is called. */
export async function bot(screen: Screen, options: GatewayOptions = {}) {
  const model = await slowModel();
  const started = await running({
    agent: undefined,
    ...options,
    config: { ...model.config, ...options.config } as never,
  });
  const telegram = new FakeChannel("telegram", { dmPolicy: "open", groupPolicy: "open" });
  await started.gateway.connect(telegram);
  return {
    ...started,
    model,
    telegram,
    /** Resolves once it is answered. */
    hears: async (peerId: string, text: string, extras = {}) => {
      await telegram.deliver({ ...dm(peerId, text), ...extras });
      await started.gateway.idle();
    },
    open: async (contextOptions?: BrowserContextOptions) => {
      const page = await (await newBrowser(screen, contextOptions)).newPage();
      await page.goto(await started.gateway.pageLink());
      await isConnected(page);
      return page;
    },
  };
}

export const isConnected = (page: Page) => page.locator('.connection[title="Connected"]').waitFor();

export async function anotherTab(page: Page) {
  const tab = await page.context().newPage();
  await tab.goto(new URL("/", page.url()).href);
  await isConnected(tab);
  return tab;
}
