import type { StoredFiles } from "../port.ts";
import type { Request } from "./call-queue.ts";

const PART_BYTES = 512 * 1024;

/** Files travel in parts, so that commits pass between them and a slow network is not taken for a dead one. */
export function filesInParts(call: <Result>(request: Request) => Promise<Result>): StoredFiles {
  return {
    async put(name, id, bytes) {
      const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      const parts = Math.max(1, Math.ceil(whole.length / PART_BYTES));
      for (let part = 0; part < parts; part++) {
        const base64 = whole.toString("base64", part * PART_BYTES, (part + 1) * PART_BYTES);
        await call({ do: "put-file-part", name, id, part, parts, bytes: base64 });
      }
    },

    async get(name, id) {
      const pieces: Buffer[] = [];
      for (let parts = 1; pieces.length < parts;) {
        const found = await call<{ parts: number; bytes: string } | null>({
          do: "file-part",
          name,
          id,
          part: pieces.length,
        });
        if (!found) return undefined;
        parts = found.parts;
        pieces.push(Buffer.from(found.bytes, "base64"));
      }
      return Buffer.concat(pieces);
    },

    ids: (name) => call({ do: "file-ids", name }),
    owners: () => call({ do: "file-owners" }),
  };
}
