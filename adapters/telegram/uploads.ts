import type { Api } from "grammy";
import type { Message } from "grammy/types";
import { isPicture, notInstalled, type OutgoingFile } from "../../src/channel/index.ts";
import { shownName } from "../shared/file-name.ts";
import { type ApiSignal, refusalIn } from "./requests.ts";
import type { topicParameters } from "./topics.ts";

export const MAX_FILE_BYTES = 50_000_000;

/** Sends a picture as one, and anything else as a document. */
export async function upload(
  api: Api,
  chat: string,
  extras: ReturnType<typeof topicParameters>,
  file: OutgoingFile,
  limit: ApiSignal,
): Promise<Message> {
  const { InputFile } = await import("grammy").catch(notInstalled("grammy"));
  // grammY refuses a line break in a name, and writes the name into a header unquoted.
  const input = new InputFile(file.data, shownName(file).replace(/[\s";\\]+/g, "_"));
  if (isPicture(file)) {
    try {
      // As a photo, a GIF would stand still.
      return await api[file.mimeType === "image/gif" ? "sendAnimation" : "sendPhoto"](chat, input, extras, limit);
    } catch (error) {
      // Telegram refuses a photo that is too large, too narrow or unreadable, and a group may forbid photos alone.
      if (refusalIn(error)?.error_code !== 400) throw error;
    }
  }
  return api.sendDocument(chat, input, extras, limit);
}
