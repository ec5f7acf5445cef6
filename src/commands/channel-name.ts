import { excerpt } from "../base/text.ts";
import { type Phrase, verbatim } from "../language/phrase.ts";
import { words } from "./messages/index.ts";

/** The names that a capital letter alone does not give. */
const NAMES = new Map([
  ["whatsapp", "WhatsApp"],
  ["teams", "Microsoft Teams"],
  ["gchat", "Google Chat"],
  ["github", "GitHub"],
  ["imessage", "iMessage"],
  ["wechat", "WeChat"],
  ...["irc", "line", "qq", "sms", "xmpp"].map((name) => [name, name.toUpperCase()] as const),
]);

/** A channel as people know it. */
export function channelName(channel: string): Phrase {
  if (channel === "terminal" || channel === "web") return words(channel);
  return verbatim(NAMES.get(channel) ?? excerpt(channel).replace(/^./, (first) => first.toUpperCase()));
}
