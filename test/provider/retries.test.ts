import { once } from "node:events";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { Cancellation } from "../../src/base/cancellation.ts";
import {
  APIS,
  chunk,
  frames,
  json,
  openStream,
  type Respond,
  says,
  SHIPPED,
  startProvider,
  startServer,
  stream,
  textEvents,
} from "./server.ts";

const busy = (status: number, headers = {}) =>
  json(status, { type: "error", error: { type: "api_error", message: "Busy" } }, headers);
const COMPLETIONS = "openai-completions";

describe.each(APIS)("%s", (api) => {
  test.each([429, 500, 503, 529])("is asked again after HTTP %i", async (status) => {
    const { ask } = await startProvider({ api }, busy(status), says(api));
    expect(await ask()).toMatchObject(SHIPPED);
  });

  test("is asked again after it drops the line, and after its stream dies", async () => {
    let cut = () => {};
    const dies: Respond = (response) => {
      openStream(response).write(frames(textEvents(api, ["Shi"])));
      cut = () => void response.destroy();
    };
    const { ask } = await startProvider({ api }, (response) => response.destroy(), dies, says(api));
    const previews: string[] = [];
    expect(await ask({ onText: (text) => (previews.push(text), cut()) })).toMatchObject(SHIPPED);
    expect(previews).toEqual(["Shi", "Shipped."]);
  });

  test("is asked again after an error inside its stream, and after an empty stream", async () => {
    const error = {
      type: "error",
      sequence_number: 9,
      error: { type: "overloaded_error", code: "server_error", message: "Overloaded" },
    };
    const { ask, requests } = await startProvider(
      { api },
      stream([...textEvents(api, ["Shi"]), error]),
      stream([]),
      says(api),
    );
    expect(await ask()).toMatchObject(SHIPPED);
    expect(requests).toHaveLength(3);
  });

  test("is hung up on when the turn is cancelled", async () => {
    let closed: Promise<unknown> | undefined;
    const { ask, requests } = await startProvider({ api }, (response) => {
      closed = once(response, "close");
      openStream(response).write(frames(textEvents(api, ["Shi"])));
    });
    const [cancellation, reason] = [new Cancellation(), new Error("stopped")];
    await expect(ask({ cancellation, onText: () => cancellation.cancel(reason) })).rejects.toBe(reason);
    await closed;
    expect(requests).toHaveLength(1);
  });
});

test("an outage is given up within three seconds", async () => {
  const { ask, clock, requests } = await startProvider({}, busy(503));
  await expect(ask()).rejects.toMatchObject({ fault: "outage", message: "local/m answered with HTTP 503: Busy." });
  expect(requests).toHaveLength(4);
  expect(clock.waits.reduce((sum, wait) => sum + wait)).toBeLessThanOrEqual(3000);
});

test.each([
  [{ "retry-after": "1" }, 1000],
  [{ "retry-after": "Mon, 07 Jan 2030 12:00:20 GMT" }, 20_000],
  [{ "retry-after": "2", "retry-after-ms": "1500" }, 1500],
])("%j is waited for", async (headers, wait) => {
  const { ask, clock } = await startProvider({}, busy(429, headers), says(COMPLETIONS));
  expect(await ask()).toMatchObject(SHIPPED);
  expect(clock.waits).toEqual([wait]);
});

test.each([
  ["30", 10_000],
  ["120", 300_000],
])("a wait of %s seconds is not begun with %i ms left", async (after, left) => {
  const { ask, clock, requests } = await startProvider({}, busy(429, { "retry-after": after }));
  await expect(ask({ deadline: clock.now() + left })).rejects.toMatchObject({ fault: "outage" });
  expect([requests.length, clock.waits]).toEqual([1, []]);
});

test("a cancellation ends the wait", async () => {
  const [cancellation, reason] = [new Cancellation(), new Error("stopped")];
  const after = () => (queueMicrotask(() => cancellation.cancel(reason)), () => {});
  const { ask, requests } = await startProvider({ clock: { now: () => 0, after } }, busy(503));
  await expect(ask({ cancellation })).rejects.toBe(reason);
  expect(requests).toHaveLength(1);
});

test("a redirect is followed", async () => {
  const { baseUrl } = await startServer([says(COMPLETIONS)]);
  const { ask } = await startProvider({}, json(308, "", { location: `${baseUrl}/chat/completions` }));
  expect(await ask()).toMatchObject(SHIPPED);
});

test("requests go through the host's global dispatcher", async () => {
  const paths: string[] = [];
  const before = getGlobalDispatcher();
  onTestFinished(() => setGlobalDispatcher(before));
  setGlobalDispatcher(
    new Agent().compose((dispatch) => (options, handler) => (paths.push(options.path), dispatch(options, handler))),
  );
  await (await startProvider({}, says(COMPLETIONS))).ask();
  expect(paths).toEqual(["/v1/chat/completions"]);
});

describe("a body of 500 MB", () => {
  const megabyte = "x".repeat(2 ** 20);
  const fill = (piece: string) => piece.repeat(Math.ceil(2 ** 20 / piece.length));
  test.each([
    [
      "of text",
      200,
      "text/event-stream",
      fill(frames([chunk({ content: "word ".repeat(200) })])),
      /longer than 2,000,000/,
    ],
    ["of reasoning", 200, "text/event-stream", fill(frames([chunk({ reasoning: "hm ".repeat(300) })])), /longer than/],
    ["of empty events", 200, "text/event-stream", fill("data: [DONE]\n\n"), /more than 300,000 events/],
    ["in one line", 200, "text/event-stream", megabyte, /larger than 64 MB/],
    ["of JSON", 200, "application/json", megabyte, /larger than 8 MB/],
    ["with an error", 400, "text/html", megabyte, /HTTP 400: x+…/],
  ])("%s fails once, and is not read to its end", async (_, status, type, piece, message) => {
    let sent = 0;
    let closed: Promise<unknown> | undefined;
    const { ask, requests } = await startProvider({}, (response) => {
      closed = once(response, "close");
      const pour = () => (++sent < 500 ? response.write(piece, (error) => error || pour()) : response.end());
      response.writeHead(status, { "content-type": type });
      pour();
    });
    await expect(ask({ streaming: type.includes("stream") })).rejects.toThrow(message);
    await closed;
    expect(requests).toHaveLength(1);
    expect(sent).toBeLessThan(120);
  });
});
