import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { Gateway } from "../gateway/gateway.ts";

export interface HookListener {
  url: string;
  close(): void;
}

export async function listenForHooks(gateway: Gateway, { host, port }: Config["gateway"]): Promise<HookListener> {
  const server = createAdaptorServer({ fetch: gateway.hooks, overrideGlobalObjects: false }) as Server;
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    const advice = "Change gateway.port or gateway.host.";
    throw new HawserError("bad-config", `Cannot listen for webhooks: ${messageOf(cause)}. ${advice}`, { cause });
  });
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/hooks`,
    close: () => void server.close(),
  };
}
