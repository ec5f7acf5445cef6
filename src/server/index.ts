import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { TerminalChannel } from "../../adapters/local/terminal.ts";
import { WebChannel } from "../../adapters/local/web.ts";
import { systemClock } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Runtime } from "../gateway/runtime.ts";
import { type ApiAddress, LOOPBACK } from "./address.ts";
import { type AddressFile, reserveAddressFile } from "./address-file.ts";
import { Tokens, scraperToken } from "./tokens.ts";
import { LazyMetrics } from "./lazy-metrics.ts";
import { Usage } from "./usage.ts";
import type { WebChat } from "./web/web-chat.ts";

export interface LocalApi {
  pageLink(): string;
  close(): Promise<void>;
}

const FINISH_REQUESTS_MS = 300;

/** Every gateway starts this, so it is only a listening socket until someone asks for something. */
export async function startLocalApi(runtime: Runtime): Promise<LocalApi> {
  const addressFile = await reserveAddressFile(runtime.services.stateDir);
  const server = createServer();
  const usage = new Usage(runtime.services, addressFile.usageFile);
  runtime.pipeline.observers.add(usage.count);
  const close = (): Promise<void> => {
    usage.save();
    return stop(server).finally(() => addressFile.release());
  };
  try {
    return { pageLink: await serve(runtime, server, addressFile, usage), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Returns the maker of page links. */
async function serve(runtime: Runtime, server: Server, addressFile: AddressFile, usage: Usage): Promise<() => string> {
  const { config, stateDir, clock, secrets, log, closing } = runtime.services;
  const terminal = new TerminalChannel(addressFile.id);
  const web: WebChannel<WebChat> = new WebChannel(
    addressFile.id,
    async () => new (await import("./web/web-chat.ts")).WebChat(runtime, web),
  );
  // A host may close its gateway before it is ready.
  const connecting = closing.aborted ? [] : [terminal, web].map((chat) => runtime.connections.connect(chat));
  const metrics = new LazyMetrics(runtime);
  const tokens = new Tokens(clock, scraperToken(stateDir));
  secrets.add(tokens.secret);

  const port = await listen(server, config.gateway.apiPort);
  const address: ApiAddress = { port, pid: process.pid, agentId: config.agentId.toLowerCase(), secret: tokens.secret };
  // After the #, the code reaches no log and no other site.
  const pageLink = (): string => `http://${LOOPBACK}:${port}/#${tokens.newLinkCode()}`;

  let app: Promise<RequestListener> | undefined;
  server.on("request", (request, response) => {
    app ??= Promise.all([import("./app.ts"), web.keeper()]).then(([{ createApp }, webChat]) =>
      createApp({ runtime, address, tokens, terminal, webChat, usage, metrics, pageLink }),
    );
    app
      .then((handle) => handle(request, response))
      .catch((error: unknown) => {
        log.error(`The local API failed: ${messageOf(error)}`);
        response.destroy();
      });
  });
  await Promise.all(connecting);
  addressFile.publish(address);
  return pageLink;
}

async function listen(server: Server, port: number): Promise<number> {
  // Neither the server nor an open tab keeps a host's process alive.
  server.unref().on("connection", (socket) => socket.unref());
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const advice = "Set gateway.apiPort to another port, or to 0 for any free one.";
    throw new HawserError("bad-config", `The local API cannot start (${messageOf(error)}). ${advice}`);
  }
  return (server.address() as AddressInfo).port;
}

async function stop(server: Server): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  await within(systemClock, FINISH_REQUESTS_MS, closed, () => server.closeAllConnections());
  await closed;
}
