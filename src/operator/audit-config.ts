// Secrets, listeners and programs in the config.
import { configuredBots } from "../config/bots.ts";
import type { Config } from "../config/schema.ts";
import type { Finding } from "./finding.ts";

const SHORTEST_TOKEN = 24;
const FEWEST_DISTINCT_CHARACTERS = 8;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i;

export function auditConfig(config: Config): Finding[] {
  return [
    ...weakSecrets(config),
    ...exposedListeners(config),
    ...clearTextKeys(config),
    ...openBackends(config),
    ...openServers(config),
  ];
}

function* weakSecrets(config: Config): Iterable<Finding> {
  const { hooks, gateway } = config;
  const isExposed = !LOOPBACK.test(gateway.host);
  const secrets = [
    { path: "hooks.token", secret: hooks.token, isExposed },
    ...Object.entries(hooks.routes).map(([name, { secret }]) => ({
      path: `hooks.routes.${name}.secret`,
      secret,
      isExposed,
    })),
    ...configuredBots(config).map(({ channel, settings }) => ({
      path: `channels.${channel}.webhook.secret`,
      secret: "webhook" in settings ? settings.webhook?.secret : undefined,
      // Telegram can only post to a public address.
      isExposed: true,
    })),
  ];
  for (const { path, secret, isExposed } of secrets) {
    if (!secret || (secret.length >= SHORTEST_TOKEN && new Set(secret).size >= FEWEST_DISTINCT_CHARACTERS)) continue;
    yield {
      checkId: "secrets.weak",
      severity: isExposed ? "critical" : "warn",
      title: `${path} is easy to guess`,
      detail: `It is repetitive or shorter than ${SHORTEST_TOKEN} characters, and whoever guesses it can run the agent.`,
      remediation: "Replace it with the output of `openssl rand -hex 32`.",
    };
  }
}

function* exposedListeners(config: Config): Iterable<Finding> {
  const listeners = [
    { path: "gateway.host", host: config.gateway.host },
    ...configuredBots(config).flatMap(({ channel, settings }) => [
      { path: `channels.${channel}.webhook.host`, host: "webhook" in settings ? settings.webhook?.host : undefined },
      { path: `channels.${channel}.http.host`, host: "http" in settings ? settings.http?.host : undefined },
    ]),
  ];
  for (const { path, host } of listeners) {
    if (host === undefined || LOOPBACK.test(host)) continue;
    yield {
      checkId: "network.exposed_bind",
      severity: "warn",
      title: `${path} lets other machines connect`,
      detail: `It is "${host}", and the listener speaks plain HTTP, so tokens and messages can be read on the way.`,
      remediation: `Remove ${path}, and put a reverse proxy with TLS in front.`,
    };
  }
}

function* clearTextKeys(config: Config): Iterable<Finding> {
  const addresses = [
    ...Object.entries(config.models.providers).map(([name, { baseUrl, apiKey }]) => ({
      path: `models.providers.${name}.baseUrl`,
      url: apiKey && baseUrl,
    })),
    ...Object.entries(config.mcp.servers).map(([name, { url, headers }]) => ({
      path: `mcp.servers.${name}.url`,
      url: headers && url,
    })),
    ...configuredBots(config).map(({ channel, settings }) => ({
      path: `channels.${channel}.apiRoot`,
      url: settings.apiRoot,
    })),
  ];
  for (const { path, url } of addresses) {
    if (!url || new URL(url).protocol !== "http:" || LOOPBACK.test(new URL(url).hostname)) continue;
    yield {
      checkId: "network.clear_text",
      severity: "warn",
      title: `${path} is not encrypted`,
      detail: `A key and people's messages travel to ${new URL(url).host} over plain HTTP.`,
      remediation: "Use an https address, or a tunnel to a loopback port.",
    };
  }
}

function* openBackends({ agents }: Config): Iterable<Finding> {
  for (const [name, { allow }] of Object.entries(agents.defaults.cliBackends)) {
    if (allow !== "anyone") continue;
    yield {
      checkId: "agents.cli_backend_open",
      severity: "warn",
      title: `Anyone admitted can run the CLI backend "${name}"`,
      detail: "It can act on this machine with the gateway's rights.",
      remediation: `Remove agents.defaults.cliBackends.${name}.allow, or run the program in a sandbox.`,
    };
  }
}

function* openServers({ mcp }: Config): Iterable<Finding> {
  for (const [name, { allow }] of Object.entries(mcp.servers)) {
    if (allow !== "anyone") continue;
    yield {
      checkId: "mcp.server_open",
      severity: "warn",
      title: `Anyone admitted can use the tools of the MCP server "${name}"`,
      detail: "People approve their own calls, unless `approvals` names someone else.",
      remediation: `Remove mcp.servers.${name}.allow, or make sure that its tools are safe in anyone's hands.`,
    };
  }
}
