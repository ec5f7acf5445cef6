import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { LocalChannel } from "../../adapters/local/index.ts";
import { systemClock } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import type { Runtime } from "../gateway/runtime.ts";
import { type ApiAddress, LOOPBACK } from "./address.ts";
import { type AddressFile, reserveAddressFile } from "./address-file.ts";
import { Tokens, scraperToken } from "./tokens.ts";
import { LazyMetrics } from "./lazy-metrics.ts";

export interface LocalApi {
  pageLink(): string;
  close(): Promise<void>;
}

const FINISH_REQUESTS_MS = 300;

/** Every gateway starts this, so it is only a listening socket until someone asks for something. */
export async function startLocalApi(runtime: Runtime): Promise<LocalApi> {
  const addressFile = await reserveAddressFile(runtime.services.stateDir);
  const server = createServer();
  const close = (): Promise<void> => stop(server).finally(() => addressFile.release());
  try {
    return { pageLink: await serve(runtime, server, addressFile), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Returns the maker of page links. */
async function serve(runtime: Runtime, server: Server, addressFile: AddressFile): Promise<() => string> {
  const { config, stateDir, clock, secrets, log, closing } = runtime.services;
  const channels = {
    terminal: new LocalChannel("terminal", addressFile.id),
    web: new LocalChannel("web", addressFile.id),
  };
  // A host may close its gateway before it is ready.
  const connecting = closing.aborted ? [] : Object.values(channels).map((chat) => runtime.connections.connect(chat));
  const metrics = new LazyMetrics(runtime);
  const tokens = new Tokens(clock, scraperToken(stateDir));
  secrets.add(tokens.secret);

  const port = await listen(server, config.gateway.apiPort);
  const address: ApiAddress = { port, pid: process.pid, secret: tokens.secret };
  // After the #, the code reaches no log and no other site.
  const pageLink = (): string => `http://${LOOPBACK}:${port}/#${tokens.newLinkCode()}`;

  let app: Promise<RequestListener> | undefined;
  server.on("request", (request, response) => {
    app ??= import("./app.ts").then(({ createApp }) =>
      createApp({ runtime, address, tokens, channels, metrics, pageLink }),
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
