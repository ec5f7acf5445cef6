import { disarmSigns, fenced, signStyles } from "../../shared/sign-styles.ts";
import type { Platform } from "./platform.ts";

type Media = { caption?: string };

interface Raw {
  message: {
    type: string;
    context?: { id?: string; from?: string; forwarded?: boolean; frequently_forwarded?: boolean };
  } & Record<string, unknown>;
}

interface Contacts {
  contacts?: { name?: { formatted_name?: string }; phones?: { phone?: string }[] }[];
}

interface Update {
  entry: { changes: { value: { statuses?: Status[] } }[] }[];
}

interface Status {
  status: string;
  recipient_id?: string;
  errors?: { title?: string; error_data?: { details?: string } }[];
}

const MEDIA_TYPES = ["image", "document", "audio", "voice", "video", "sticker"];
// The adapter cuts what is longer, without a word.
const MAX_TEXT_WITH_BUTTONS = 1024;
const MAX_LABEL = 20;

export const whatsapp: Platform = {
  format: {
    ...signStyles,
    maxLength: 4096,
    escape: disarmSigns,
    escapePlain: disarmSigns,
    code: (code) => (code.includes("`") ? disarmSigns(code) : `\`${code}\``),
    codeBlock: fenced,
  },
  needsNoTree: true,
  maxButtons: 3,
  maxFileBytes: 100 * 2 ** 20,
  // Of all types of text, WhatsApp takes only this one.
  mimeTypeFor: ({ text, mimeType }) => (text ? "text/plain" : mimeType),

  // The adapter ignores a message for which it finds no text, and it finds none for a shared contact.
  prepare(sdk) {
    const textOf = Reflect.get(sdk, "extractTextContent") as ((message: Contacts) => string | null) | undefined;
    const extractTextContent = (message: Contacts): string | null => textOf!.call(sdk, message) ?? contactsIn(message);
    if (textOf) Object.assign(sdk, { extractTextContent });
  },

  takesButtons(text, buttons) {
    const links = buttons.flatMap((button) => ("url" in button ? `${button.label}: ${button.url}` : []));
    // A link is a button only when it is alone. Beside reply buttons the adapter adds it to the text.
    if (links.length === buttons.length && links.length > 1) return false;
    const fits = [text, ...links].join("\n").length <= MAX_TEXT_WITH_BUTTONS;
    return fits && buttons.every(({ label }) => label.length <= MAX_LABEL);
  },

  // WhatsApp takes a message that is sent too long after the person's last one, and only then says that it failed.
  lateFailures(body) {
    if (!body.includes('"failed"')) return [];
    return (JSON.parse(body) as Update).entry
      .flatMap(({ changes }) => changes.flatMap(({ value }) => value.statuses ?? []))
      .filter(({ status }) => status === "failed")
      .map(
        ({ recipient_id, errors: [error] = [] }) => `${recipient_id}: ${error?.error_data?.details ?? error?.title}`,
      );
  },

  // One webhook serves all the numbers of a business, but the adapter answers from its own alone.
  isForAnotherBot: (sdk, threadId) =>
    (sdk.decodeThreadId(threadId) as { phoneNumberId: string }).phoneNumberId !== sdk.botUserId,

  // An alias leads from each of a sender's ids to their first one, and a route from that to their present ones.
  senderOfState(key, value) {
    const [, kind, id] = /^whatsapp:identity:(alias|route):[^:]+:(.+)$/.exec(key) ?? [];
    return kind === "alias" ? (value as string) : id;
  },

  read({ raw, text }, { recent, threadId }) {
    const { message } = raw as Raw;
    // The adapter writes "[Image]" and the like for a missing caption, and drops a video's.
    if (MEDIA_TYPES.includes(message.type)) text = (message[message.type] as Media | undefined)?.caption ?? "";
    // A location is in the text, and its attachment is only a link to a map.
    const files = message.type === "location" && { attachments: undefined };
    // A message that has been forwarded many times may have only the second mark.
    const { id, forwarded, frequently_forwarded } = message.context ?? {};
    if ((forwarded || frequently_forwarded) && text) return { ...files, text: "", quotes: [{ kind: "forward", text }] };
    // WhatsApp names the message that is replied to, but does not send its text.
    const replied = id ? recent.quoteOf(threadId, id) : undefined;
    return { ...files, text, ...(replied && { quotes: [replied] }) };
  },
};

function contactsIn({ contacts = [] }: Contacts): string | null {
  const details = contacts.map(({ name, phones = [] }) => [name?.formatted_name, ...phones.map(({ phone }) => phone)]);
  return details.map((each) => `[Contact: ${each.filter(Boolean).join("; ")}]`).join("\n") || null;
}
