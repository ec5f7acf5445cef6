import { randomBytes, randomInt } from "node:crypto";

const PROCESS_PREFIX = randomBytes(6).toString("hex");
let issued = 0;

/** Unique, short and cheap, but guessable: not for secrets. */
export function newId(): string {
  return PROCESS_PREFIX + (issued++).toString(36);
}

// No 0, O, 1 or I, since people read these aloud and retype them.
const CODE_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";

/** A secret of 40 bits for a person to type. */
export function newCode(): string {
  return Array.from({ length: 8 }, () => CODE_ALPHABET[randomInt(CODE_ALPHABET.length)]).join("");
}
