// An MCP server built on the official SDK. Run as a program, it serves standard input and output.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const text = (words) => ({ content: [{ type: "text", text: words }] });

export function shop(note = (line) => appendFileSync(process.env.LEDGER, `${line}\n`)) {
  const server = new McpServer({ name: "shop", version: "1" });
  const reads = (name, run, shape = {}) =>
    server.registerTool(name, { inputSchema: z.object(shape), annotations: { readOnlyHint: true } }, run);

  reads("stock", ({ item }) => text(`3 of ${item}`), { item: z.string() });
  server.registerTool("refund", { inputSchema: z.object({ order: z.string() }) }, ({ order }) => {
    note(`refund ${order}`);
    return text(`Refunded ${order}`);
  });
  reads("variables", () => text(Object.keys(process.env).join(" ")));
  reads("photo", () => ({
    content: [...text("The shop:").content, { type: "image", data: PIXEL, mimeType: "image/png" }],
  }));
  reads("totals", () => ({ content: [], structuredContent: { sold: 7 } }));
  reads("complain", () => ({ ...text(`Bad key ${process.env.SHOP_KEY}`), isError: true }));
  reads("grow", () => (reads("new.tool", () => text("dot")), reads("new/tool", () => text("slash")), text("Grown")));
  reads("wait", (_, { mcpReq: { signal } }) => {
    note("waiting");
    return new Promise(() => signal.addEventListener("abort", () => note("cancelled")));
  });
  reads("freeze", () => (note("frozen"), Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000)));
  reads("crash", () => {
    console.error("Error: the till is on fire\n    at somewhere");
    process.exit(1);
  });
  return server;
}

if (process.argv[1] === import.meta.filename) {
  appendFileSync(process.env.LEDGER, `started ${process.pid}\n`);
  console.log("A banner that is not JSON");
  await shop().connect(new StdioServerTransport());
}
