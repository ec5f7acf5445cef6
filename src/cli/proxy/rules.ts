// Which proxy an address is reached through. undici and node:http both ask here, so that they cannot disagree.
import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import { HawserError } from "../../base/errors.ts";

const LOOPBACK = "localhost,127.0.0.0/8,::1,0.0.0.0";

type Exemption = (host: string, port: string) => boolean;

export class ProxyRules {
  readonly #plain: URL | undefined;
  readonly #secure: URL | undefined;
  readonly #exemptions: Exemption[];

  constructor(env: NodeJS.ProcessEnv) {
    this.#plain = proxyIn(env, "HTTP_PROXY");
    this.#secure = proxyIn(env, "HTTPS_PROXY") ?? this.#plain;
    const entries = (variable(env, "NO_PROXY") ?? LOOPBACK).toLowerCase().split(/[\s,;]+/);
    this.#exemptions = entries.filter(Boolean).map(exemptionOf);
  }

  /** The proxies' hosts and ports, without their passwords. */
  get hosts(): string[] {
    return [...new Set([this.#secure, this.#plain].flatMap((proxy) => proxy?.host ?? []))];
  }

  /** Undefined for a direct connection. */
  proxyFor({ protocol, hostname, port }: URL): URL | undefined {
    const isSecure = protocol === "https:";
    const host = withoutBrackets(hostname);
    if (this.#exemptions.some((exempts) => exempts(host, port || (isSecure ? "443" : "80")))) return undefined;
    return isSecure ? this.#secure : this.#plain;
  }
}

/** The name in lower case wins, as it does for curl. */
function variable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return env[name.toLowerCase()]?.trim() || env[name]?.trim() || undefined;
}

function proxyIn(env: NodeJS.ProcessEnv, name: string): URL | undefined {
  const text = variable(env, name);
  if (!text) return undefined;
  const address = withEscapedLogin(text.includes("://") ? text : `http://${text}`);
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The value is not repeated, since it may hold a password.
  const advice = /^socks/i.test(address)
    ? "SOCKS is not supported: give the proxy's HTTP port"
    : "It must be an address";
  throw new HawserError("bad-config", `${name} cannot be used. ${advice}, such as http://127.0.0.1:8080.`);
}

/** People type a password as it is. A `#` or `/` in it would end the host, and a lone `%` would fail every request. */
function withEscapedLogin(address: string): string {
  const escaped = (part: string): string => encodeURIComponent(unescape(part));
  return address.replace(/(?<=:\/\/).*(?=@)/, (login) => login.split(":").map(escaped).join(":"));
}

/** An entry of NO_PROXY: `*`, a domain with its subdomains, or an IP address, each with or without a port; or a range. */
function exemptionOf(entry: string): Exemption {
  if (entry === "*") return () => true;
  const [, name = entry, onlyPort] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  const [address = "", bits] = withoutBrackets(name).split("/");
  const matches = isIP(address) ? inRange(address, bits) : inDomain(address.replace(/^\*?\./, ""));
  return (host, port) => (!onlyPort || port === onlyPort) && matches(host);
}

function inDomain(domain: string): (host: string) => boolean {
  return (host) => host === domain || host.endsWith(`.${domain}`);
}

function inRange(address: string, bits: string | undefined): (host: string) => boolean {
  const familyOf = (ip: string): "ipv4" | "ipv6" => (isIP(ip) === 6 ? "ipv6" : "ipv4");
  const range = new BlockList();
  try {
    if (bits === undefined) range.addAddress(address, familyOf(address));
    else range.addSubnet(address, Number.parseInt(bits), familyOf(address));
  } catch {
    throw new HawserError("bad-config", `NO_PROXY has "${address}/${bits}", which is not a range such as 10.0.0.0/8.`);
  }
  return (host) => isIP(host) > 0 && range.check(host, familyOf(host));
}

function withoutBrackets(host: string): string {
  return host.replace(/[[\]]/g, "");
}
