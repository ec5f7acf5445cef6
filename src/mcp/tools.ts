// A server's tools and results, in the AI SDK's shapes.
import { createHash } from "node:crypto";
import { jsonSchema } from "@ai-sdk/provider-utils";
import type { CallToolResult, ContentBlock, Tool as ListedTool } from "@modelcontextprotocol/client";
import type { Tool, Tools } from "../agent/tools.ts";
import type { SdkOutput } from "../turn/tool-results.ts";
import type { ServerConfig } from "./config.ts";

const LONGEST_NAME = 64;
const HASH_LENGTH = 8;

type Call = (tool: string, input: Record<string, unknown>, signal?: AbortSignal) => Promise<CallToolResult>;

export function toolsOf(server: string, { approve }: ServerConfig, listed: ListedTool[], call: Call): Tools {
  function toolOf({ name, title, description, inputSchema, annotations }: ListedTool): Tool {
    const isReadOnly = annotations?.readOnlyHint === true;
    return {
      description: description ?? title,
      // OpenAI refuses an object with no `properties`.
      inputSchema: jsonSchema({ properties: {}, ...inputSchema } as Parameters<typeof jsonSchema>[0]),
      needsApproval: approve && !isReadOnly,
      idempotent: isReadOnly || annotations?.idempotentHint === true,
      async execute(input: Record<string, unknown>, { abortSignal }) {
        const result = await call(name, input, abortSignal);
        if (result.isError) throw new Error(textIn(piecesOf(result)) || "The tool failed, and did not say why.");
        return result;
      },
      toModelOutput: ({ output }: { output: CallToolResult }) => modelOutputOf(output),
    };
  }
  return Object.fromEntries(listed.map((tool) => [nameForModel(`${server}__${tool.name}`), toolOf(tool)]));
}

/** Providers take fewer characters than MCP does. A name that had to change gets a hash, so that two stay distinct. */
function nameForModel(name: string): string {
  const plain = name.replace(/[^\w-]/g, "_").replace(/^\d/, "_$&");
  if (plain === name && name.length <= LONGEST_NAME) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, HASH_LENGTH);
  return `${plain.slice(0, LONGEST_NAME - HASH_LENGTH - 1)}_${hash}`;
}

type Piece = { type: "text"; text: string } | { type: "image-data" | "file-data"; data: string; mediaType: string };

function modelOutputOf(result: CallToolResult): SdkOutput {
  const pieces = piecesOf(result);
  if (pieces.some(({ type }) => type !== "text")) return { type: "content", value: pieces };
  return { type: "text", value: textIn(pieces) || "The tool ran, and gave no result." };
}

/** A server should repeat its structured result as text, but not all do. */
function piecesOf({ content, structuredContent }: CallToolResult): Piece[] {
  const pieces = content.map(pieceOf);
  if (structuredContent === undefined || pieces.some(({ type }) => type === "text")) return pieces;
  return [{ type: "text", text: JSON.stringify(structuredContent) }, ...pieces];
}

function pieceOf(block: ContentBlock): Piece {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text };
    case "image":
    case "audio":
      return bytesPiece(block.data, block.mimeType);
    case "resource_link":
      return { type: "text", text: `${block.name}: ${block.uri}` };
    case "resource": {
      const { resource } = block;
      return "text" in resource ? { type: "text", text: resource.text } : bytesPiece(resource.blob, resource.mimeType);
    }
  }
}

function bytesPiece(data: string, mediaType = "application/octet-stream"): Piece {
  return { type: mediaType.startsWith("image/") ? "image-data" : "file-data", data, mediaType };
}

function textIn(pieces: Piece[]): string {
  return pieces.flatMap((piece) => (piece.type === "text" ? piece.text : [])).join("\n");
}
