// The CLI's side of the local API. It uses node:http, since fetch alone costs more than most commands.
import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { type IncomingMessage, request, type RequestOptions } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { type ErrorCode, HawserError, messageOf } from "../base/errors.ts";
import { type ApiAddress, apiFolder, LOOPBACK, proofOf } from "./address.ts";

// Only a stranger that took both a dead gateway's port and its process id can make us wait this long.
const PROOF_TIMEOUT_MS = 5000;

interface Fault {
  code: ErrorCode;
  message: string;
}

/** One line of the answer to a call. */
export type CallLine = { progress: unknown } | { result: unknown } | { error: Fault };

export class GatewayClient {
  constructor(private readonly address: ApiAddress) {}

  /** Runs one of the operator's methods in the gateway. */
  async call<Result = unknown, Progress = string>(
    method: string,
    input: object = {},
    onProgress?: (progress: Progress) => void,
  ): Promise<Result> {
    for await (const line of await this.lines<CallLine>(`/api/${method}`, input)) {
      if ("progress" in line) onProgress?.(line.progress as Progress);
      else if ("error" in line) throw new HawserError(line.error.code, line.error.message);
      else return line.result as Result;
    }
    throw new HawserError("closed", "The gateway stopped before it answered.");
  }

  /** A new one-time link to the operator's page. */
  async pageLink(): Promise<string> {
    return (await this.post<{ link: string }>("/links", {})).link;
  }

  async post<Result>(path: string, body: object): Promise<Result> {
    return (await json(await this.#open(path, body, "application/json"))) as Result;
  }

  /** An answer that comes as one JSON value a line. It ends when the connection does. */
  async lines<Line>(path: string, body: object): Promise<AsyncIterable<Line>> {
    return parseLines(await this.#open(path, body, "application/x-ndjson"));
  }

  async #open(path: string, body: object, accept: string): Promise<IncomingMessage> {
    // Each time, since the port may have changed hands while a chat stood open.
    if (!(await isAlive(this.address))) throw new HawserError("closed", "The gateway has stopped.");
    const { port, secret } = this.address;
    const headers = { accept, authorization: `Bearer ${secret}`, "content-type": "application/json" };
    const response = await send({ port, path, method: "POST", headers }, JSON.stringify(body)).catch((cause) => {
      throw new HawserError("closed", `The gateway did not answer: ${messageOf(cause)}`);
    });
    if (response.statusCode === 200) return response;
    const { error } = (await json(response)) as { error: Fault };
    throw new HawserError(error.code, error.message);
  }
}

/** A gateway that is running on this state folder, if there is one. */
export async function findGateway(stateDir: string): Promise<GatewayClient | undefined> {
  const folder = apiFolder(stateDir);
  const names = await readdir(folder).catch(() => []);
  for (const name of names.filter((file) => file.endsWith(".json")).sort()) {
    const address = await readFile(join(folder, name), "utf8")
      .then((text) => JSON.parse(text) as ApiAddress)
      .catch(() => undefined);
    if (address && (await isAlive(address))) return new GatewayClient(address);
  }
  return undefined;
}

/** A crash leaves the address behind, so whatever has the port must prove itself before it is told anything. */
async function isAlive(address: ApiAddress): Promise<boolean> {
  const challenge = randomUUID();
  try {
    process.kill(address.pid, 0);
    const signal = AbortSignal.timeout(PROOF_TIMEOUT_MS);
    const response = await send({ port: address.port, path: "/proof", headers: { challenge }, signal });
    response.destroy();
    return response.headers.proof === proofOf(address, challenge);
  } catch {
    return false;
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
