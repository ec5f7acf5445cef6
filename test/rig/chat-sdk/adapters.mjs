// Chat SDK's real adapters, pointed at the stand-ins.
import { Socket } from "node:net";

// Some of these adapters' addresses cannot be set, so a process that uses them may connect to loopback alone.
const connect = Reflect.get(Socket.prototype, "connect");
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = (typeof first === "object" ? first.host : typeof second === "string" && second) || "localhost";
  if (!["127.0.0.1", "localhost", "::1"].includes(host)) throw new Error(`A test tried to connect to ${host}.`);
  return connect.apply(this, args);
};

// Microsoft's library has a logger of its own.
process.env.LOG = "-*";
const logger = { child: () => logger, debug() {}, info() {}, warn() {}, error() {} };

const MAKERS = {
  whatsapp: async (config) => (await import("@chat-adapter/whatsapp")).createWhatsAppAdapter({ ...config, logger }),
  twilio: async (config) => (await import("@chat-adapter/twilio")).createTwilioAdapter({ ...config, logger }),
  async teams({ token, ...config }) {
    const { createTeamsAdapter } = await import("@chat-adapter/teams");
    // With a token of its own it never logs in to Microsoft.
    const adapter = createTeamsAdapter({ ...config, token: () => token, logger });
    // It checks signatures as it always does, but fetches the keys from the stand-in, which also plays Graph.
    adapter.app.cloud = { ...adapter.app.cloud, openIdMetadataUrl: `${config.apiUrl}/openidconfiguration` };
    const { graph } = adapter.app;
    graph._http = graph.http.clone({ baseUrl: `${config.apiUrl}/graph` });
    return adapter;
  },
};

/** `config` is a stand-in's. */
export function sdkAdapter(name, config) {
  return MAKERS[name](config);
}
