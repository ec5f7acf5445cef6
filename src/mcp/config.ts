import { z } from "zod";
import { httpUrl, name } from "../config/fields.ts";

const word = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);

const server = z
  .strictObject({
    command: z.string().trim().min(1).optional().describe("A program to run, with no shell. Give this or `url`."),
    args: z.array(word).optional().describe("Its arguments."),
    env: z.record(z.string(), word).optional().describe("Its variables. It inherits only `PATH`, `HOME` and the like."),
    cwd: z.string().optional().describe("The folder that it runs in. Default: the config file's."),
    url: httpUrl.optional().describe("The address of a server that runs elsewhere."),
    headers: z.record(z.string(), word).optional().describe("Sent with each request to `url`."),
    type: z
      .enum(["stdio", "http", "streamable-http", "sse"])
      .optional()
      .describe("Needed only as `sse`, for a `url` with the older transport."),
    allow: z.enum(["owner", "anyone"]).default("owner").describe("Whose turns get its tools."),
    approve: z.boolean().default(true).describe("Ask before running a tool that is not marked read-only."),
    timeoutSeconds: z.number().positive().max(86_400).default(60).describe("How long a start or a call may take."),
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
