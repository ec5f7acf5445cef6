// OpenRouter passes on other providers' signatures as `reasoning_details`, and needs them back. The SDK drops them.
import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { ProviderOptions } from "../../base/parts.ts";

type Detail = { type?: string; index?: number; text?: string; summary?: string };

interface Chunk {
  choices?: { delta?: { reasoning_details?: Detail[] | null } }[];
}

/** Only calls need the details, and a request with tools is always streamed. */
export const reasoningDetails: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: Detail[] = [];
    return {
      processChunk(chunk) {
        for (const piece of (chunk as Chunk).choices?.[0]?.delta?.reasoning_details ?? []) add(details, piece);
      },
      buildMetadata: (): ProviderOptions => (details.length > 0 ? { openrouter: { details } } : {}),
    };
  },
};

/** A text or summary comes in pieces, and its signature last. It is valid only when whole. */
function add(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" && "summary";
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) details.push(piece);
  else Object.assign(last, piece, { [field]: (last[field] ?? "") + (piece[field] ?? "") });
}
