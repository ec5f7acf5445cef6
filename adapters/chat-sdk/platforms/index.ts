import type { Format } from "../../../src/channel/index.ts";
import type { Platform } from "./platform.ts";
import { teams } from "./teams.ts";
import { twilio } from "./twilio.ts";
import { whatsapp } from "./whatsapp.ts";

/** Most platforms, and some adapters, read `@name` or `<@id>`, `<!here>` and `<users/all>` as a mention. */
function silenceMentions(text: string): string {
  return text.replace(/(?<![\w/])@(?=\w)|<(?=[@!#]|users\/)/g, "$&\u200B");
}

/** Short plain text is the one thing that every platform takes. */
const plainText: Format = { maxLength: 1600, escape: silenceMentions, escapePlain: silenceMentions };

const PLATFORMS = new Map<string, Platform>([
  ["whatsapp", whatsapp],
  ["teams", teams],
  ["twilio", twilio],
]);

export function platformOf(name: string): Platform {
  return PLATFORMS.get(name) ?? { format: plainText };
}
