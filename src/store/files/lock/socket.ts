// A sign of life that the kernel ends with its process. It is found by its file, so containers on one volume see it.
import { once } from "node:events";
import { chmodSync, closeSync, openSync, statfsSync } from "node:fs";
import { connect, createServer } from "node:net";
import { basename, dirname } from "node:path";
import { hasCode } from "../../../base/errors.ts";

/** Node cuts a longer address short without a word. */
const LONGEST_ADDRESS_BYTES = 103;

/** By `statfs` type. A socket on one of these does not answer another machine, which would take its holder for dead. */
const SHARED_BETWEEN_MACHINES = new Set(
  Object.values({
    nfs: 0x6969,
    smb: 0x517b,
    cifs: 0xff534d42,
    smb2: 0xfe534d42,
    ceph: 0xc36400,
    plan9: 0x1021997,
    fuse: 0x65735546,
    gfs2: 0x1161970,
    ocfs2: 0x7461636f,
    lustre: 0xbd00bd0,
    gpfs: 0x47504653,
  }),
);

/** Returns what stops it, or undefined on a file system where a socket will not do. */
export async function startListening(path: string): Promise<(() => void) | undefined> {
  if (SHARED_BETWEEN_MACHINES.has(statfsSync(dirname(path)).type)) return undefined;
  const server = createServer((visitor) => visitor.destroy()).unref();
  try {
    // Without `exclusive`, a cluster's primary process would own the socket, and keep it after a worker died.
    await withAddress(path, (address) => once(server.listen({ path: address, exclusive: true }), "listening"));
    chmodSync(path, 0o600);
  } catch {
    server.close();
    return undefined;
  }
  // A visitor that cannot be accepted, for lack of file descriptors, has had its answer from the kernel.
  server.on("error", () => {});
  return () => void server.close();
}

/** The kernel answers for a process that is busy or stopped. */
export async function isListening(path: string): Promise<boolean> {
  try {
    await withAddress(path, async (address) => {
      const socket = connect(address);
      await once(socket, "connect").finally(() => socket.destroy());
    });
    return true;
  } catch (error) {
    if (hasCode(error, "ECONNREFUSED", "ECONNRESET", "ENOENT")) return false;
    // Its queue of visitors is full.
    if (hasCode(error, "EAGAIN")) return true;
    throw error;
  }
}

/** A long path is reached through a descriptor of its folder. */
async function withAddress(path: string, use: (address: string) => Promise<unknown>): Promise<unknown> {
  if (Buffer.byteLength(path) <= LONGEST_ADDRESS_BYTES) return use(path);
  const folder = openSync(dirname(path), "r");
  return use(`/proc/self/fd/${folder}/${basename(path)}`).finally(() => closeSync(folder));
}
