import { existsSync, writeFileSync } from "node:fs";
import { basename, parse, resolve } from "node:path";
import type { FileEvent } from "../../../adapters/local/events.ts";
import { messageOf } from "../../base/errors.ts";

/** Saves a reply's file in the current folder, never over another. Returns what to tell the user. */
export function saveFile({ name: given, text, base64 = "" }: FileEvent): string {
  // A model may have chosen the name, and a hidden file such as .npmrc would change how other programs run here.
  const { name, ext } = parse(basename(given).replace(/^\.+/, "_"));
  let path = resolve(name + ext);
  for (let copy = 2; existsSync(path); copy++) path = resolve(`${name}-${copy}${ext}`);
  try {
    writeFileSync(path, text ?? Buffer.from(base64, "base64"), { mode: 0o600, flag: "wx" });
    return `Saved ${path}`;
  } catch (error) {
    return `Not saved: ${messageOf(error)}`;
  }
}
