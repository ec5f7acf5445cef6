// Kinds of value that several parts of the config share.
import { z } from "zod";
import { splitAccount } from "./account.ts";
import { durationMs } from "./duration.ts";
import { type Fault, readChannel, readPerson, readRecipient } from "./platform-ids.ts";

export const chatId = z
  .union([z.string().trim().min(1), z.number()], "expected an id, as text or a number")
  .refine((id) => typeof id === "string" || Number.isSafeInteger(id), {
    error: "this id does not fit a JSON number and has lost digits: put it in quotes",
  })
  .transform(String);

export const account = z
  .string('expected "channel:id", such as "telegram:123"')
  .trim()
  .regex(/^[A-Za-z][A-Za-z0-9]*\s*:\s*\S/, 'expected "channel:id", such as "telegram:123"')
  .transform(readAccount((channel, id) => `${channel}:${id}`));

export const person = account.transform(readAccount(readPerson));

export const recipient = account.transform(readAccount(readRecipient));

export const channelName = z.string().transform(readWith(readChannel));

export const name = z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "expected up to 64 letters, digits, dots, - or _");

const DURATION = 'expected a duration such as "30d", "1h30m" or "45s"';

export const duration = z.string(DURATION).refine((text) => /[a-z]/i.test(text) && durationMs(text) >= 0, DURATION);

export const durationOrDays = z
  .union([z.string(), z.number()], DURATION)
  .refine((value) => durationMs(value) > 0, DURATION);

export const timeZone = z.string().refine(isTimeZone, 'expected a time zone such as "Europe/Lisbon"');

export const httpUrl = z.url({ protocol: /^https?$/, error: "expected an http or https address" });

export const secret = z.string().trim().min(1, "expected a value, but it is empty");

export const port = z.int().min(0).max(65_535);

type Transform = (text: string, context: z.RefinementCtx) => string;

/** Makes a schema's transform of a function that gives a value's usual form, or a fault. */
export function readWith(read: (text: string) => string | Fault): Transform {
  return (text, context) => {
    const result = read(text);
    if (typeof result === "string") return result;
    context.addIssue({ code: "custom", message: result.fault });
    return z.NEVER;
  };
}

function readAccount(read: (channel: string, id: string) => string | Fault): Transform {
  return readWith((text) => {
    const typed = splitAccount(text);
    const channel = readChannel(typed.channel);
    return typeof channel === "string" ? read(channel, typed.peerId.trim()) : channel;
  });
}

/** A check makes a date formatter, which is large and is freed late, and thousands of cron jobs may name one zone. */
const checkedZones = new Set<string>();

function isTimeZone(zone: string): boolean {
  try {
    if (!checkedZones.has(zone)) Intl.DateTimeFormat("en", { timeZone: zone });
    checkedZones.add(zone);
    return true;
  } catch {
    return false;
  }
}
