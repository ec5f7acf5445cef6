// Times the page in Chromium, on a file store with 100,000 sessions, one of which has a 50 MB transcript.
// Each time is from the action to the frame that shows its result. Run `npm run build` first.
//
//   node bench/page.mjs
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import pageFiles from "../dist/page-files.js";
import { createGateway } from "../dist/src/index.js";
import { FakeChannel } from "../dist/src/testing/index.js";
import { quantile, seed } from "./end-to-end.mjs";

const SESSIONS = 100_000;
const MESSAGES = 44_000;
const RUNS = 5;
const USER = "500000000";
const KEY = `agent:main:telegram:direct:${USER}`;

function writeLongTranscript(stateDir) {
  const { sessionFile } = JSON.parse(readFileSync(join(stateDir, "agents/main/sessions/sessions.json"), "utf8"))[KEY];
  const filler = "A sentence of **ordinary** length, about nothing. ".repeat(20);
  const timestamp = new Date().toISOString();
  const line = (_, index) => {
    const message = {
      role: index % 2 ? "assistant" : "user",
      content: [{ type: "text", text: `Line ${index}. ${filler}` }],
    };
    return `${JSON.stringify({ type: "message", id: `e${index}`, parentId: index ? `e${index - 1}` : null, timestamp, message })}\n`;
  };
  appendFileSync(sessionFile, Array.from({ length: MESSAGES }, line).join(""));
  return statSync(sessionFile).size;
}

/** Runs in the page: opens an address or types a search, and waits for a text. */
async function timeInPage({ hash, search, text }) {
  const began = performance.now();
  if (hash) location.hash = hash;
  if (search)
    Object.assign(document.querySelector("[type=search]"), { value: search }).dispatchEvent(new Event("input"));
  while (!document.querySelector("main").textContent.includes(text)) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return Math.round(performance.now() - began);
}

const stateDir = mkdtempSync(join(tmpdir(), "hawser-bench-"));
seed(stateDir, SESSIONS);
const transcriptMb = Math.round(writeLongTranscript(stateDir) / 1e6);
const config = { session: { reset: { mode: "none" }, maintenance: { maxEntries: 2 * SESSIONS } } };
const gateway = createGateway({ stateDir, config, agent: ({ text }) => `re: ${text}` });
const telegram = new FakeChannel("telegram", { dmPolicy: "open" });
await gateway.connect(telegram);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

try {
  const page = await browser.newPage({ viewport: { width: 1366, height: 820 } });
  await page.goto(await gateway.pageLink());
  await page.getByText("Talk to your bot").waitFor();

  async function measure(from, action) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      await page.evaluate(timeInPage, from);
      await sleep(300);
      times.push(await page.evaluate(timeInPage, action));
    }
    return { firstMs: times[0], medianMs: quantile(times, 0.5) };
  }

  const chat = { hash: "#/chat", text: "Talk to your bot" };
  const list = { hash: "#/sessions", text: "1–30 of 100,000" };
  const end = { hash: `#/sessions?key=${KEY}`, text: `Line ${MESSAGES - 1}.` };
  const results = {
    sessions: SESSIONS,
    transcriptMb,
    scriptGzipKb: Math.round(gzipSync(pageFiles["main.js"]).length / 1000),
    list: await measure(chat, list),
    search: await measure(list, { search: "user500077777", text: "User500077777" }),
    transcriptEnd: await measure(chat, end),
    transcriptStart: await measure(end, { hash: `${end.hash}&from=start`, text: "Line 0." }),
    overview: await measure(chat, { hash: "#/overview", text: "100,000" }),
  };

  await page.evaluate(timeInPage, {
    hash: "#/sessions?key=agent:main:telegram:direct:500000001",
    text: "Nothing has been said",
  });
  const network = await page.context().newCDPSession(page);
  await network.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: 150,
    downloadThroughput: -1,
    uploadThroughput: -1,
  });
  const shown = page.evaluate(timeInPage, { text: "re: news" });
  await telegram.deliver({ origin: { chatType: "direct", peerId: "500000001", chatId: "500000001" }, text: "news" });
  console.log(JSON.stringify({ ...results, newMessageAt150MsLatencyMs: await shown }));
} finally {
  await browser.close();
  await gateway.close();
  rmSync(stateDir, { recursive: true, force: true });
}
