import type { Platform } from "./platform.ts";

export const twilio: Platform = {
  // One invisible sign would send a whole SMS in a wider encoding, at more than twice the price.
  format: { maxLength: 1600, escape: (text) => text },
  needsNoTree: true,

  // The adapter takes a picture that comes with no text for a report on a delivery.
  overlooked(sdk, body) {
    const raw = new URLSearchParams(body);
    const field = (name: string): string | undefined => raw.get(name) || undefined;
    if (field("Body") || field("SmsStatus") !== "received" || !field("MediaUrl0")) return undefined;
    const media = [...raw.keys()]
      .filter((name) => /^MediaUrl\d+$/.test(name))
      .map((name) => ({ url: field(name), contentType: field(name.replace("Url", "ContentType")) }));
    const [from, to, messageSid] = ["From", "To", "MessageSid"].map(field);
    return sdk.parseMessage?.({ kind: "text", body: "", from, to, messageSid, media, raw });
  },
};
