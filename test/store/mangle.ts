import fc from "fast-check";

/** Overwrites, inserts, removes or cuts short, at any place. */
export const mangling = fc
  .tuple(fc.noBias(fc.nat()), fc.constantFrom(0, 1, 7, 90, 900, Infinity), fc.uint8Array())
  .map(([place, removed, inserted]) => (bytes: Buffer) => {
    const at = place % bytes.length;
    return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  });
