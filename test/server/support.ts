import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Conversation } from "../../src/cli/chat/conversation.ts";
import { createGateway } from "../../src/gateway/create-gateway.ts";
import type { GatewayOptions } from "../../src/gateway/gateway.ts";
import { findGateway } from "../../src/server/client.ts";
import type { ChatLine } from "../../src/server/protocol.ts";
import { recordingLogger } from "../support/loggers.mjs";
import { tempDir } from "../support/temp.ts";

/** A gateway with its local API. */
export async function running(options: GatewayOptions = {}) {
  const { stateDir = tempDir() } = options;
  const logs: string[] = [];
  const logger = recordingLogger(logs);
  const gateway = createGateway({ agent: (turn) => `re: ${turn.text}`, logger, ...options, stateDir });
  onTestFinished(() => gateway.close({ drainMs: 0 }));
  await gateway.ready;
  const client = (await findGateway(stateDir))!;
  const { port, secret } = JSON.parse(readFileSync(join(stateDir, "api/1.json"), "utf8"));

  async function ask(route: string, { token = "", headers = {}, body = "" } = {}) {
    const [method, path] = route.split(" ");
    if (token) headers = { ...headers, authorization: `Bearer ${token}` };
    const [response] = await once(request({ host: "127.0.0.1", port, method, path, headers }).end(body), "response");
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  async function terminal() {
    const lines: ChatLine[] = [];
    const conversation = new Conversation(client, (line) => lines.push(line));
    await conversation.attached();
    const texts = () => lines.flatMap((line) => (line.type === "message" ? [line.text] : []));
    return Object.assign(conversation, { lines, texts });
  }
  return { gateway, stateDir, client, port, secret, logs, ask, terminal };
}

export const dm = (peerId: string, text: string) => ({
  origin: { chatType: "direct" as const, peerId, chatId: peerId },
  text,
});
