// The CLI's side of the local API. It uses node:http, since fetch alone costs more than most commands.
import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { type IncomingMessage, request, type RequestOptions } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { HawserError, messageOf } from "../base/errors.ts";
import { type ApiAddress, apiFolder, LOOPBACK, proofOf } from "./address.ts";
import type { Fault } from "./protocol.ts";

// Only a frozen gateway takes this long, or a program that has both a dead gateway's port and its process id.
const PROOF_TIMEOUT_MS = 5000;

export class GatewayClient {
  constructor(private readonly address: ApiAddress) {}

  /** Runs one of the operator's methods in the gateway. */
  call<Result = unknown>(method: string, input: object = {}): Promise<Result> {
    return this.post(`/api/${method}`, input);
  }

  /** A new one-time link to the operator's page. */
  async pageLink(): Promise<string> {
    return (await this.post<{ link: string }>("/links", {})).link;
  }

  async post<Result>(path: string, body: object): Promise<Result> {
    return (await json(await this.#open(path, body))) as Result;
  }

  /** An answer that comes as one JSON value a line. It ends when the connection does. */
  async lines<Line>(path: string, body: object, signal?: AbortSignal): Promise<AsyncIterable<Line>> {
    return parseLines(await this.#open(path, body, signal));
  }

  async #open(path: string, body: object, signal?: AbortSignal): Promise<IncomingMessage> {
    // The proof is asked for each time, since the port may have changed hands while a chat stood open.
    const state = await stateAt(this.address);
    if (state !== "running")
      throw new HawserError("closed", state === "silent" ? "The gateway does not answer." : "The gateway has stopped.");
    const { port, secret } = this.address;
    const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
    const response = await send({ port, path, method: "POST", headers, signal }, JSON.stringify(body)).catch(
      (cause) => {
        throw new HawserError("closed", `The gateway did not answer: ${messageOf(cause)}`);
      },
    );
    if (response.statusCode === 200) return response;
    const { error } = (await json(response)) as { error: Fault };
    throw new HawserError(error.code, error.message);
  }
}

export interface GatewayChoice {
  /** Gateways of several agents may share a folder. This agent's is preferred. */
  agentId?: string;
  /** No other agent's will do. */
  isAgentChosen?: boolean;
  /** Told of each gateway whose process is alive but does not answer in time. */
  onSilent?: (pid: number) => void;
}

/** A gateway that is running on this state folder, if there is one. */
export async function findGateway(
  stateDir: string,
  { agentId, isAgentChosen, onSilent }: GatewayChoice = {},
): Promise<GatewayClient | undefined> {
  const all = await addressesIn(stateDir);
  const own = all.filter((address) => !address.agentId || address.agentId === agentId?.toLowerCase());
  for (const address of isAgentChosen ? own : new Set([...own, ...all])) {
    const state = await stateAt(address);
    if (state === "running") return new GatewayClient(address);
    if (state === "silent") onSilent?.(address.pid);
  }
  return undefined;
}

/** Some may be left from a crash. */
export async function addressesIn(stateDir: string): Promise<ApiAddress[]> {
  const folder = apiFolder(stateDir);
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".json")).sort();
  const read = (name: string): Promise<ApiAddress | null> =>
    readFile(join(folder, name), "utf8")
      .then((text) => JSON.parse(text) as ApiAddress)
      .catch(() => null);
  return (await Promise.all(names.map(read))).filter((address) => address !== null);
}

/** A crash leaves the address behind, so whatever has the port must prove itself before it is told anything. */
async function stateAt(address: ApiAddress): Promise<"running" | "silent" | "stopped"> {
  const challenge = randomUUID();
  const signal = AbortSignal.timeout(PROOF_TIMEOUT_MS);
  try {
    process.kill(address.pid, 0);
    const response = await send({ port: address.port, path: "/proof", headers: { challenge }, signal });
    response.destroy();
    return response.headers.proof === proofOf(address, challenge) ? "running" : "stopped";
  } catch {
    return signal.aborted ? "silent" : "stopped";
  }
}

function send(options: RequestOptions, body?: string): Promise<IncomingMessage> {
  // No shared agent: a host may have pointed that one at a proxy.
  return new Promise((resolve, reject) =>
    request({ ...options, host: LOOPBACK, agent: false }, resolve)
      .on("error", reject)
      .end(body),
  );
}

async function* parseLines<Line>(response: IncomingMessage): AsyncIterable<Line> {
  let pending = "";
  try {
    for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
      const lines = chunk.split("\n");
      lines[0] = pending + lines[0];
      pending = lines.pop()!;
      for (const line of lines) yield JSON.parse(line) as Line;
    }
  } catch (error) {
    // To the reader, a cut connection is an answer that ends early.
    if (!response.errored) throw error;
  }
}
