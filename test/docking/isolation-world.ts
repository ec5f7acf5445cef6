// The gateway that the isolation test plays on. Whatever a person writes holds a marker with their letter, as in <q12>.
// Agent and model repeat every marker that they are given, so a leak into a prompt shows in a chat too.
import { createServer, type ServerResponse } from "node:http";
import { json as readJson } from "node:stream/consumers";
import { z } from "zod";
import { createGateway, type Turn } from "../../src/index.ts";
import { findGateway } from "../../src/server/client.ts";
import { memoryStore } from "../../src/store/memory.ts";
import { ChatUser } from "../../src/testing/chat-user.ts";
import { FakeChannel, FakeClock } from "../../src/testing/index.ts";
import { silentLogger } from "../support/loggers.mjs";
import { listenForTest } from "../support/servers.ts";

/** `p` is the owner. `s` needs pairing on Telegram, and may be approved as the owner by mistake. */
export const PEOPLE = ["p", "q", "r", "s"];
export const CHANNELS = ["telegram", "discord", "slack"];
export const ROOM = "-100";
/** The provider's name for the owner's account. */
export const BILLING_ACCOUNT = "<p402>";

export const markersIn = (text: string) => [...new Set(text.match(/<[a-z]\d+>/g))];

// Some ids are another person's link name, or a word that keys are made of.
const idOf = (person: string, channel: string) =>
  ({ "r telegram": "q", "r slack": "owner", "r discord": "main" })[`${person} ${channel}`] ?? `${person}-${channel}`;

const readerAt = ({ chatType, channel, peerId }) =>
  chatType === "direct" ? PEOPLE.find((person) => idOf(person, channel) === peerId)! : "room";

/** A loopback model with OpenAI's API. It answers 402 to a message that ends in "unpaid". */
export async function startEchoModel() {
  function answer({ messages, stream }, response: ServerResponse) {
    const json = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const [, marker = "", unpaid] =
      [...JSON.stringify(messages.at(-1)).matchAll(/(<[a-z]\d+>)( unpaid)?/g)].at(-1) ?? [];
    if (unpaid) return json(402, { error: { message: `The account ${BILLING_ACCOUNT} has no credit.` } });
    const message = {
      role: "assistant",
      content: `saw ${markersIn(JSON.stringify(messages)).join(" ")} answered:${marker}`,
    };
    const reply = { id: "1", choices: [{ index: 0, [stream ? "delta" : "message"]: message, finish_reason: "stop" }] };
    if (!stream) return json(200, reply);
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(`data: ${JSON.stringify(reply)}\n\ndata: [DONE]\n\n`);
  }
  const server = createServer(
    (request, response) => void readJson(request).then((body: any) => answer(body, response)),
  );
  const port = await listenForTest(server);
  return `http://127.0.0.1:${port}/v1`;
}

/** With `modelUrl` the built-in agent answers, and otherwise a host's agent, which can be slow and start sub-agents. */
export async function startWorld(dmScope: any, stateDir: string, modelUrl?: string) {
  const [clock, store] = [new FakeClock(), memoryStore()];
  const channels = Object.fromEntries(CHANNELS.map((name) => [name, new FakeChannel(name, { dmPolicy: "open" })]));
  channels.telegram.options = { dmPolicy: "pairing", allowFrom: ["q-telegram", "q"], groups: { [ROOM]: {} } };
  const config = {
    owner: ["telegram:p-telegram"],
    session: {
      dmScope,
      timezone: "UTC",
      identityLinks: { Q: ["telegram:q-telegram", "slack:q-slack"] },
      reset: { idleMinutes: 45 },
    },
    agents: { defaults: { heartbeat: { every: "2m", to: `telegram:group:${ROOM}` }, model: modelUrl && "rig/echo" } },
    models: modelUrl ? { providers: { rig: { baseUrl: modelUrl, models: [{ id: "echo" }] } } } : undefined,
  };

  /** Every prompt and every message, with whom it was for. */
  const shown: { reader: string; text: string; asOwner: boolean }[] = [];
  const note = (address: any, text: string) => {
    const reader = readerAt(address);
    shown.push({ reader, text, asOwner: reader === "p" || (reader === "s" && world.isStrangerOwner) });
  };
  for (const channel of Object.values(channels)) {
    for (const method of ["send", "sendFile", "edit"]) {
      const call = channel[method].bind(channel);
      channel[method] = (...args) => (note(args[0], args.at(-1).text), call(...args));
    }
  }

  async function* agent({ text, system, messages, kind, origin, spawn, state, tools }: Turn<any>) {
    // A room is shown its own state, and never its member's.
    const kept = origin.chatType === "direct" ? [state.session, state.person] : [state.session];
    const prompt = JSON.stringify([system, messages, kept]);
    const marker = markersIn(text).at(-1);
    if (kind === "chat" && marker) for (const { notes } of kept) notes.push(marker);
    if (kind === "chat" && text.endsWith(" pay"))
      await tools.pay.execute({ marker }, { toolCallId: "1", messages: [] });
    // The turn after an approval answers no message of its own.
    if (text.startsWith("The waiting call")) return yield `after a decision, saw ${markersIn(prompt).join(" ")}`;
    if (kind === "chat") note(origin, prompt);
    if (kind === "chat" && text.endsWith("spawn")) await spawn(`look into ${markersIn(text).at(-1)}`);
    if (kind === "chat" && text.endsWith("unpaid")) throw new Error(`The account ${BILLING_ACCOUNT} has no credit.`);
    yield `${kind} saw ${markersIn(prompt).join(" ")}`;
    if (text.endsWith("slow")) await new Promise<void>((resolve) => clock.after(3000, resolve));
    if (kind === "chat") yield ` answered:${markersIn(text).at(-1)}`;
  }

  const notes = z.object({ notes: z.array(z.string()).default([]) });
  const pay = {
    inputSchema: z.object({ marker: z.string() }),
    needsApproval: true,
    execute: ({ marker }) => world.paid.push(marker),
  };
  const options = { config, stateDir, store, clock, tools: { pay }, state: { session: notes, person: notes } };

  const world = {
    /** The markers of the calls that ran. */
    paid: [] as string[],
    clock,
    store,
    channels,
    shown,
    gateway: undefined as unknown as ReturnType<typeof createGateway>,
    /** From just before `s` is approved as the owner until they have been revoked. */
    isStrangerOwner: false,
    idOf,
    user(person: string, channel: string) {
      const origin = { chatType: "direct", peerId: idOf(person, channel), chatId: idOf(person, channel) } as const;
      return new ChatUser(channels[channel], origin, person, () => world.gateway.idle());
    },
    operator: async (method: string, input = {}): Promise<any> => (await findGateway(stateDir))!.call(method, input),
    /** Stops without draining, as a crash would. */
    async restart() {
      await world.gateway?.close({ drainMs: 0 });
      const gateway = createGateway({ agent: modelUrl ? undefined : agent, ...options, logger: silentLogger });
      world.gateway = gateway;
      await Promise.all([gateway.ready, ...Object.values(channels).map((channel) => gateway.connect(channel))]);
    },
  };
  await world.restart();
  return world;
}
