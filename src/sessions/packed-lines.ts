import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import type { Line } from "./history.ts";

/** What is kept of a line. The rest is worked out again. */
type Kept = [id: Line["id"], message: Line["message"], sentAt: Line["sentAt"], length: Line["length"]];

interface Packed {
  /** Latin-1 text, since a small Buffer would keep alive the large one that it was cut from. */
  pieces: readonly string[];
  /** The tokens of each line, or 0 if it had no estimate. */
  estimates: Uint32Array;
  /** Their sum, if each line had one. */
  tokens: number | undefined;
  bytes: number;
}

/** The earlier lines of a history, compressed. They are unpacked only if something reads them. */
export class PackedLines {
  #lines: Line[] | undefined;

  private constructor(private readonly packed: Packed) {}

  /** The `earlier` lines and then these. */
  static of(earlier: PackedLines | undefined, lines: readonly Line[]): PackedLines {
    const { pieces = [], estimates = [] } = earlier?.closed().packed ?? {};
    const kept = lines.map(({ id, message, sentAt, length }): Kept => [id, message, sentAt, length]);
    const piece = deflateRawSync(JSON.stringify(kept), { level: constants.Z_BEST_SPEED }).toString("latin1");
    return new PackedLines(packedOf([...pieces, piece], [...estimates, ...estimatesOf(lines)]));
  }

  get count(): number {
    return this.packed.estimates.length;
  }

  get bytes(): number {
    return this.packed.bytes;
  }

  get tokens(): number | undefined {
    return this.packed.tokens;
  }

  get isOpen(): boolean {
    return this.#lines !== undefined;
  }

  open(): readonly Line[] {
    const { pieces, estimates } = this.packed;
    return (this.#lines ??= pieces
      .flatMap((piece) => JSON.parse(inflateRawSync(Buffer.from(piece, "latin1")).toString()) as Kept[])
      .map(([id, message, sentAt, length], index) => {
        const tokens = estimates[index] || undefined;
        return { id, role: message.role, message, sentAt, length, tokens, plainText: undefined };
      }));
  }

  /** A copy that holds no unpacked lines. It keeps the estimates that were made while they were open. */
  closed(): PackedLines {
    const { pieces, tokens } = this.packed;
    return new PackedLines(this.#lines && !tokens ? packedOf(pieces, estimatesOf(this.#lines)) : this.packed);
  }
}

function estimatesOf(lines: readonly Line[]): number[] {
  return lines.map(({ tokens }) => tokens ?? 0);
}

function packedOf(pieces: readonly string[], estimates: readonly number[]): Packed {
  return {
    pieces,
    estimates: Uint32Array.from(estimates),
    tokens: estimates.includes(0) ? undefined : estimates.reduce((sum, tokens) => sum + tokens, 0),
    bytes: pieces.reduce((sum, piece) => sum + piece.length, estimates.length * Uint32Array.BYTES_PER_ELEMENT),
  };
}
