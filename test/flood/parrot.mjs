// A loopback OpenAI-compatible model that says what a user tells it to, as real models do.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../support/ports.mjs";

const THINKING_MS = 3000;

/**
 * Repeats what follows `say:`. It answers `re: m17` to a message that ends in `#m17`, and `ok` to anything else.
 * It takes its time over `think hard`, so that requests pile up as they do with a real model.
 */
export async function startParrot() {
  async function answer(request, response) {
    const { text, stream } = await questionIn(request);
    if (text.includes("think hard")) await sleep(THINKING_MS);
    const tag = /#(m\d+)$/.exec(text.slice(-20))?.[1];
    const content = tag ? `re: ${tag}` : (text.split("say:")[1] ?? "ok");
    const body = JSON.stringify({ choices: [{ [stream ? "delta" : "message"]: { content }, finish_reason: "stop" }] });
    response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
    response.end(stream ? `data: ${body}\n\n` : body);
  }
  // A killed gateway leaves requests half sent.
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  const port = await listen(server);
  return { baseUrl: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

async function questionIn(request) {
  const { messages, stream } = await json(request);
  const { content } = messages.at(-1);
  return { text: typeof content === "string" ? content : content[0].text, stream };
}
