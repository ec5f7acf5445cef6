// An MCP server on the official SDK, over standard input and output. Its argument is how many tools it has.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { words } from "./texts.mjs";

const DOCUMENT = words(250_000);
const server = new McpServer({ name: "library", version: "1" });
const inputSchema = z.object({ length: z.number().describe(words(10)), query: z.string().describe(words(10)) });

for (let index = 0; index < Number(process.argv[2]); index++)
  server.registerTool(
    `read_${index}`,
    { description: words(30), inputSchema, annotations: { readOnlyHint: true } },
    ({ length, query }) => ({ content: [{ type: "text", text: `Got ${query.length}. ${DOCUMENT.slice(0, length)}` }] }),
  );
await server.connect(new StdioServerTransport());
