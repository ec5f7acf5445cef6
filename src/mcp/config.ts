import { z } from "zod";
import { httpUrl, name } from "../config/fields.ts";

const word = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);

const server = z
  .strictObject({
    command: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe("The program that starts the server. No shell is used. Give either this or `url`."),
    args: z.array(word).optional().describe("The program's arguments."),
    env: z
      .record(z.string(), word)
      .optional()
      .describe("The program's environment variables. From Hawser it gets only a few, such as `PATH` and `HOME`."),
    cwd: z.string().optional().describe("The folder that the program runs in. Default: the config file's folder."),
    url: httpUrl.optional().describe("The address of a server that runs elsewhere."),
    headers: z.record(z.string(), word).optional().describe("HTTP headers to send with each request to `url`."),
    type: z
      .enum(["stdio", "http", "streamable-http", "sse"])
      .optional()
      .describe("Set this to `sse` if the server at `url` uses that older protocol. Otherwise leave it out."),
    allow: z.enum(["owner", "anyone"]).default("owner").describe("Who may use the server's tools."),
    approve: z
      .boolean()
      .default(true)
      .describe(
        "Whether a person must approve each call. A tool that the server marks as read-only needs no approval.",
      ),
    timeoutSeconds: z
      .number()
      .positive()
      .max(86_400)
      .default(60)
      .describe("How many seconds the server has to start, or to answer a call."),
  })
  .superRefine((settings, context) => {
    const { command, url } = settings;
    if (!command === !url) return context.addIssue({ code: "custom", message: "expected either a command or a url" });
    const misplaced = url ? (["args", "env", "cwd"] as const) : (["headers"] as const);
    for (const key of misplaced.filter((each) => settings[each]))
      context.addIssue({ code: "custom", path: [key], message: `has no effect with a ${url ? "url" : "command"}` });
  });

export const mcpSchema = z.strictObject({ servers: z.record(name, server).default({}) });

export type ServerConfig = z.output<typeof server>;
