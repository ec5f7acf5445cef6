import { isUtf8 } from "node:buffer";
import { isPdf, isPicture, isText } from "../base/parts.ts";
import { Unreadable } from "./download.ts";
import { words } from "./messages/index.ts";

/** What a file is by its bytes: a picture, a PDF, or text, which comes back in UTF-8. Its label may be wrong. */
export async function identify(data: Uint8Array, label: string): Promise<{ mimeType: string; data: Uint8Array }> {
  const { fileTypeFromBuffer } = await import("file-type");
  // It throws on a file that ends in the middle of its header.
  const found = (await fileTypeFromBuffer(data).catch(() => undefined))?.mime.replace("apng", "png");
  const text = asUtf8(data);
  // A PDF may be all ASCII, and a text may begin with "GIF".
  if (found && (isPdf({ mimeType: found }) || (isPicture({ mimeType: found }) && !text)))
    return { mimeType: found, data };
  const claimed = { mimeType: label };
  if (!found && (isPicture(claimed) || isPdf(claimed))) throw new Unreadable(words("damaged"));
  if (text) return { mimeType: isText(claimed) ? label : "text/plain", data: text };
  if (!found && (isText(claimed) || !data.includes(0))) throw new Unreadable(words("notUtf8"));
  throw new Unreadable(words("otherType", { type: found ?? label }));
}

/** Only where the bytes say their encoding. Windows-1252, GBK and Big5 cannot be told apart with certainty. */
function asUtf8(data: Uint8Array): Uint8Array | undefined {
  const mark = ((data[0] ?? 0) << 8) | (data[1] ?? 0);
  const utf16 = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : undefined;
  const text = utf16 ? Buffer.from(new TextDecoder(utf16).decode(data)) : data;
  return isUtf8(text) && !text.includes(0) ? text : undefined;
}
