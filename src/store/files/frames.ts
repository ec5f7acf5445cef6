import { crc32 } from "node:zlib";
import { HawserError } from "../../base/errors.ts";
import type { StateChange } from "../state.ts";
import type { Edit } from "./drafts.ts";
import type { Folder } from "./folder.ts";
import { parseObject } from "./json.ts";

/**
 * Lines of an earlier format are read as they are. A reader of 1 would misread the queues and transcripts of 2,
 * and a reader of 2 would miss the lists of earlier sessions, which 3 keeps outside the snapshot.
 */
export const FORMAT_VERSION = 3;
const KNOWN_VERSIONS = [1, 2, FORMAT_VERSION];
const CHECKSUM_DIGITS = 8;

/** A change as the journal holds it. Its guards are not checked again. */
export interface StoredChange extends StateChange {
  transcripts?: Edit[];
  /** The transcripts whose files are to be removed. A start after a crash finishes that. */
  dropFiles?: string[];
  /** In the snapshot: keys whose earlier sessions are listed in a file. */
  archivedKeys?: string[];
}

/** One line of the journal or the snapshot: a checksum, a space, then this as JSON. */
export interface Frame {
  version: number;
  /** In the journal, the line's number. In the snapshot, the last such line that it includes. */
  batch: number;
  /** In the snapshot's last line: how many came before. */
  parts?: number;
  changes: StoredChange[];
}

/** Told of each file that cannot be trusted. Reading goes on, as well as it can, unless it throws. */
export type OnDamage = (path: string, problem: string) => void;

export function refuseDamage(path: string, problem: string): never {
  throw new HawserError(
    "state-damaged",
    `Cannot use ${path}: ${problem}. It was left as it is. Run \`hawser sessions repair\` to rebuild it from the other files.`,
  );
}

export function encodeFrame(batch: number, changesJson: string, parts?: number): Buffer {
  const fields = `"version":${FORMAT_VERSION},"batch":${batch}${parts === undefined ? "" : `,"parts":${parts}`}`;
  const line = Buffer.from(`${"0".repeat(CHECKSUM_DIGITS)} {${fields},"changes":${changesJson}}\n`);
  line.write(checksum(line.subarray(CHECKSUM_DIGITS, -1)), "latin1");
  return line;
}

/** Undefined stands for a line that is torn or damaged. */
export function* readFrames(folder: Folder, path: string): Iterable<Frame | undefined> {
  for (const line of folder.lines(path)) {
    if (isZeros(line)) continue;
    const frame = decodeFrame(line);
    if (frame && !KNOWN_VERSIONS.includes(frame.version)) {
      throw new HawserError(
        "store-failed",
        `${path} was written by a newer Hawser (format ${String(frame.version)}; this one reads up to ${FORMAT_VERSION}). ` +
          "Upgrade Hawser to open it.",
      );
    }
    yield frame;
  }
}

export function decodeFrame(line: Buffer): Frame | undefined {
  const body = line.subarray(CHECKSUM_DIGITS);
  const intact = line.toString("latin1", 0, CHECKSUM_DIGITS) === checksum(body);
  return intact ? (parseObject(body.toString()) as Frame | undefined) : undefined;
}

/** The room that a journal keeps after its last line. */
function isZeros(line: Buffer): boolean {
  return line[0] === 0 && line.equals(Buffer.alloc(line.length));
}

function checksum(bytes: Buffer): string {
  return crc32(bytes).toString(16).padStart(CHECKSUM_DIGITS, "0");
}
