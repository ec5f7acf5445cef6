import type { DiskFile } from "./disk.ts";

export type Order = "oldest-first" | "newest-first";

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

/** The lines in a file's first `size` bytes, less empty ones. It reads a chunk at a time, and only when asked. */
export function fileLines(
  file: Pick<DiskFile, "read">,
  size: number,
  order: Order,
  chunkBytes = CHUNK_BYTES,
): Iterable<Buffer> {
  return (order === "oldest-first" ? forward : backward)(file, size, chunkBytes);
}

export function bufferLines(bytes: Buffer, order: Order): Iterable<Buffer> {
  return fileLines({ read: () => bytes }, bytes.length, order, bytes.length);
}

function* forward(file: Pick<DiskFile, "read">, size: number, chunkBytes: number): Iterable<Buffer> {
  const pieces: Buffer[] = [];
  for (let position = 0; position < size; position += chunkBytes) {
    const chunk = file.read(position, Math.min(chunkBytes, size - position));
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      pieces.push(chunk.subarray(start, end));
      yield* line(pieces.splice(0));
    }
    pieces.push(chunk.subarray(start));
  }
  yield* line(pieces);
}

function* backward(file: Pick<DiskFile, "read">, size: number, chunkBytes: number): Iterable<Buffer> {
  const pieces: Buffer[] = [];
  for (let position = size; position > 0; position -= chunkBytes) {
    const length = Math.min(chunkBytes, position);
    let chunk = file.read(position - length, length);
    for (let start; (start = chunk.lastIndexOf(NEWLINE)) >= 0; chunk = chunk.subarray(0, start)) {
      pieces.push(chunk.subarray(start + 1));
      yield* line(pieces.splice(0).reverse());
    }
    pieces.push(chunk);
  }
  yield* line(pieces.reverse());
}

function line(pieces: Buffer[]): Buffer[] {
  const bytes = pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
  return bytes.length > 0 ? [bytes] : [];
}
