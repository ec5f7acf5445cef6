// The SDKs connect in three ways, and none of them reads the proxy variables.
import http from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { checkServerIdentity } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { Agent, type Dispatcher, Pool, ProxyAgent, setGlobalDispatcher } from "undici";
import { ProxyRules } from "./rules.ts";

export interface Proxy {
  hosts: string[];
  /** For a WebSocket of undici's, as Slack's is. */
  socketDispatcher: Dispatcher;
  /** For what uses node:http, as grammY does. Undefined if the address is reached directly. */
  agentFor(address: string): http.Agent | undefined;
}

/** Many proxies open tunnels only to port 443, so plain HTTP is sent to them as it is. A socket always needs a tunnel. */
export function installProxy(env: NodeJS.ProcessEnv): Proxy {
  const rules = new ProxyRules(env);

  function dispatcherFor({ isSocket }: { isSocket: boolean }): Dispatcher {
    return new Agent({
      factory(origin, options) {
        const proxy = rules.proxyFor(new URL(origin));
        return proxy ? new ProxyAgent({ uri: proxy.href, proxyTunnel: isSocket }) : new Pool(origin, options);
      },
    });
  }

  function agentFor(address: string, { isSocket = false } = {}): http.Agent | undefined {
    const target = new URL(address);
    const proxy = rules.proxyFor(target);
    if (!proxy) return undefined;
    const needsTunnel = isSocket || target.protocol === "https:";
    return needsTunnel ? new TunnelAgent(proxy, { keepAlive: true }) : new HttpProxyAgent(proxy);
  }

  // This covers `fetch`, the models, and Discord's and Slack's requests.
  setGlobalDispatcher(dispatcherFor({ isSocket: false }));
  routeWebSockets(http, (host) => agentFor(`http://${host}`, { isSocket: true }));
  routeWebSockets(https, (host) => agentFor(`https://${host}`, { isSocket: true }));
  return { hosts: rules.hosts, socketDispatcher: dispatcherFor({ isSocket: true }), agentFor };
}

/** Given an IP address, the base class would check the certificate against `localhost`, or the proxy's name. */
class TunnelAgent extends HttpsProxyAgent<string> {
  override connect(...[request, options]: Parameters<HttpsProxyAgent<string>["connect"]>): Promise<Socket> {
    const check: typeof checkServerIdentity = (_, certificate) => checkServerIdentity(options.host!, certificate);
    return super.connect(request, Object.assign({ checkServerIdentity: check }, options));
  }
}

/** discord.js has no option for its socket's agent, and the `ws` package ignores the global one. So its request is given one. */
function routeWebSockets(
  client: Pick<typeof http, "request">,
  agentAt: (host: string) => http.Agent | undefined,
): void {
  const { request } = client;
  client.request = ((...args: Parameters<typeof request>) => {
    const options = args[0] as http.RequestOptions & { headers?: { Upgrade?: string } };
    if (options.headers?.Upgrade !== "websocket" || !options.host || options.agent) return request(...args);
    const host = options.host.includes(":") ? `[${options.host}]` : options.host;
    options.agent = agentAt(`${host}:${options.port}`);
    return request(...args);
  }) as typeof request;
}
