// Every view, checked by axe in light and dark. With SCREENSHOTS=<folder> it also saves a picture of each.
import axe from "axe-core";
import type { Page, Route } from "playwright-core";
import { expect, it } from "vitest";
import { deferred } from "../support/waiting.ts";
import { scene } from "./scene.ts";
import {
  bot,
  button,
  detailsOf,
  logOf,
  onScreens,
  openSession,
  say,
  type Screen,
  SCREENS,
  shows,
  view,
} from "./support.ts";

async function checkView(page: Page, screen: Screen, name: string) {
  const folder = process.env.SCREENSHOTS;
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    if (folder) await page.screenshot({ path: `${folder}/${screen}-${name}-${colorScheme}.png` });
    const { violations, passes } = await page.evaluate<axe.AxeResults>("axe.run()");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 150)}`));
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain("color-contrast");
  }
  const tooWide = await page.$$eval(
    "html, .scroller",
    (all) => all.filter((one) => one.scrollWidth > one.clientWidth).length,
  );
  expect.soft(tooWide, name).toBe(0);
}

onScreens((screen) => {
  it("has no serious fault of accessibility, and nothing wider than the screen", { timeout: 240_000 }, async () => {
    const { open, gateway } = await scene(screen);
    const page = await open({ reducedMotion: "reduce", deviceScaleFactor: Number(process.env.SCREENSHOT_SCALE ?? 1) });
    const check = (name: string) => checkView(page, screen, name);
    await say(page, "/receipt");
    await button(page, /^Download receipt-A-1042.pdf/).waitFor();
    await check("chat");
    await view(page, "Sessions");
    await shows(page, "Sailing club");
    await check("list");
    await openSession(page, "José Silva");
    await shows(logOf(page), "with free");
    await check("session");
    await logOf(page).getByText("lookUpOrder").click();
    await check("tool");
    const details = await detailsOf(page, screen);
    await shows(details, "Earlier sessions");
    if (screen === "phone") await check("details");
    await button(details, "Reset…").click();
    await check("reset");
    await page.keyboard.press("Escape");
    await view(page, "Overview");
    await shows(page, "Your credit is used up.");
    await check("overview");
    await page.getByText("Did your parcel arrive well?").scrollIntoViewIfNeeded();
    await check("pending");
    await view(page, "People");
    await button(page, "Approve Bob (discord:8)").click();
    await button(page, "Approved").waitFor();
    await check("people");
    await view(page, "Chat");
    await shows(page, "Send it by mail");
    await gateway.close({ drainMs: 0 });
    await shows(page, "The gateway has stopped.");
    await check("stopped");
  });

  it("has none either before anything is said, while loading or failed, on its side, or without a link", async () => {
    const page = await (await bot(screen)).open();
    await shows(page, "Talk to your bot");
    await checkView(page, screen, "welcome");

    const held = deferred<Route>();
    await page.route("**/page/overview", held.resolve, { times: 1 });
    await view(page, "Overview");
    await shows(page, "Loading the overview…");
    await checkView(page, screen, "loading");
    const error = { code: "store-failed", message: "The disk is full." };
    await (await held.promise).fulfill({ status: 500, json: { error } });
    await shows(page.getByRole("alert"), "Could not load the overview. The disk is full.");
    await checkView(page, screen, "failed");
    await button(page, "Try again").click();
    await shows(page, "All is well");

    await view(page, "Chat");
    await page.setViewportSize({ width: 780, height: 360 });
    await say(page, "/status");
    await shows(page, "Context:");
    await checkView(page, screen, "sideways");
    await page.setViewportSize(SCREENS[screen].viewport);
    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await shows(page, "needs a new link");
    await checkView(page, screen, "locked");
  });
});
