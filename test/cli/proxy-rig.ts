// A forward proxy that notes what passes, and a TLS front for the stand-ins. Both reach only loopback.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { listenForTest } from "../support/servers.ts";

const LOOPBACK = "127.0.0.1";

function forward(incoming: IncomingMessage, response: ServerResponse, { port, pathname, search }: URL, edit = String) {
  const { method, headers } = incoming;
  const outgoing = request({ host: LOOPBACK, port, path: pathname + search, method, headers }, (answer) => {
    const { "content-length": _, ...kept } = answer.headers;
    text(answer).then(
      (body) => response.writeHead(answer.statusCode!, kept).end(edit(body)),
      () => response.destroy(),
    );
  });
  incoming.pipe(outgoing.on("error", () => response.destroy()));
}

function tunnel(socket: Duplex, port: string) {
  const upstream = connect(Number(port), LOOPBACK);
  pipeline(socket, upstream, socket, () => {});
  return upstream;
}

function upgrade({ headers }: IncomingMessage, socket: Duplex, { port, pathname, search }: URL) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  tunnel(socket, port).write(`GET ${pathname}${search} HTTP/1.1\r\n${lines.join("")}\r\n`);
}

/** It asks for a password. `seen` holds each request's address, and `tunnels` the local port of each tunnel's far side. */
export async function startProxy() {
  const seen: string[] = [];
  const tunnels = new Set<number | undefined>();
  const admits = ({ headers, url }: IncomingMessage) =>
    headers["proxy-authorization"] === `Basic ${btoa("ann:p@ss word")}` && seen.push(url!);
  const server = createServer((incoming, response) =>
    admits(incoming) ? forward(incoming, response, new URL(incoming.url!)) : response.writeHead(407).end(),
  );
  // Like tinyproxy, it passes a socket only in a tunnel.
  server.on("upgrade", (_, socket) => socket.end("HTTP/1.1 400 No\r\n\r\n"));
  server.on("connect", (incoming, socket) => {
    if (!admits(incoming)) return void socket.end("HTTP/1.1 407 No\r\n\r\n");
    const upstream = tunnel(socket, incoming.url!.split(":")[1]!);
    upstream.on("connect", () => (tunnels.add(upstream.localPort), socket.write("HTTP/1.1 200 OK\r\n\r\n")));
  });
  return { url: `http://ann:p%40ss%20word@${LOOPBACK}:${await listenForTest(server)}`, seen, tunnels };
}

/** Serves stand-ins over TLS, as the real platforms are. `requests` notes the port that each request came from. */
export function tlsFronts(dir: string) {
  const [key, certificate] = [join(dir, "key.pem"), join(dir, "certificate.pem")];
  const options = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=rig -addext subjectAltName=IP:${LOOPBACK}`;
  execFileSync("openssl", [...options.split(" "), "-keyout", key, "-out", certificate], { stdio: "ignore" });
  const requests: { url: string; from?: number }[] = [];

  /** Gives a function that turns the stand-in's addresses into the front's. */
  async function front(address: string) {
    const { origin, host } = new URL(address);
    const target = ({ url, socket }: IncomingMessage) => (
      requests.push({ url: url!, from: socket.remotePort }),
      new URL(url!, origin)
    );
    const server = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) });
    const port = await listenForTest(server);
    const secure = (body?: any) => String(body).replaceAll(`://${host}`, `s://${LOOPBACK}:${port}`);
    server.on("request", (incoming, response) => forward(incoming, response, target(incoming), secure));
    server.on("upgrade", (incoming, socket) => upgrade(incoming, socket, target(incoming)));
    return secure;
  }
  return { certificate, requests, front };
}
