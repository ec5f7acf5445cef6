// The two ways to a server: a program's standard input and output, or HTTP.
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import {
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { endTree } from "../agent/cli/run-program.ts";
import { SECOND, systemClock } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { ServerConfig } from "./config.ts";

const GOODBYE_MS = SECOND;
const KEPT_OUTPUT_LENGTH = 4000;
const LONGEST_FAULT = 400;

export interface Line {
  transport: Transport;
  /** Why it failed or closed, in words for the operator. */
  explain(error?: unknown): string;
  close(): Promise<void>;
}

export function lineTo(settings: ServerConfig): Line {
  return settings.url ? toAddress(settings.url, settings) : toProgram(settings.command!, settings);
}

function toProgram(command: string, { args, env, cwd }: ServerConfig): Line {
  if (cwd && !existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  const transport = new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
  let output = "";
  (transport.stderr as Readable)
    .setEncoding("utf8")
    .on("data", (text: string) => (output = (output + text).slice(-KEPT_OUTPUT_LENGTH)));

  // The client calls this too, when a start fails.
  const closeInput = transport.close.bind(transport);
  let closed: Promise<void> | undefined;
  async function end(): Promise<void> {
    const { pid } = transport;
    const ended = closeInput();
    // The transport would end only its own child, which is often `npx` or a shell and not the server.
    if (pid) await within(systemClock, GOODBYE_MS, ended, () => void endTree(pid));
    await ended;
  }
  transport.close = () => (closed ??= end());

  return {
    transport,
    close: () => transport.close(),
    explain(error) {
      if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOENT") {
        const advice = command.includes(" ") ? ". Its arguments go in args" : "";
        return `the program "${command}" was not found${advice}`;
      }
      const hasEnded = !error || (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed);
      const lines = output.split("\n").filter((line) => line.trim());
      const lastWords = lines.findLast((line) => /^\S*(error|exception)\b/i.test(line)) ?? lines.at(-1);
      const fault = hasEnded ? "the program ended" : messageOf(error);
      return lastWords ? `${fault}. It printed: ${excerpt(lastWords.trim(), LONGEST_FAULT)}` : fault;
    },
  };
}

function toAddress(url: string, { headers, type }: ServerConfig): Line {
  const Kind = type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  const transport = new Kind(new URL(url), { requestInit: { headers } });
  return {
    transport,
    async close() {
      if ("terminateSession" in transport)
        await within(systemClock, GOODBYE_MS, transport.terminateSession(), () => {}).catch(() => {});
      await transport.close();
    },
    explain(error = "the connection closed") {
      const { cause, status } = error as { cause?: unknown; status?: number };
      const detail = status ? `HTTP ${status}` : cause && messageOf(cause);
      return excerpt(messageOf(error), LONGEST_FAULT) + (typeof detail === "string" ? ` (${detail})` : "");
    },
  };
}
