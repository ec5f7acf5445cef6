// The labels by which a model tells events, times and speakers apart, and the guard that keeps people from forging one.
import { FixedOffsetZone } from "luxon";
import { MINUTE } from "../base/clock.ts";
import { excerpt } from "../base/text.ts";
import { zoneOffset } from "../base/zone-offset.ts";

export const SYSTEM_EVENT_PREFIX = "[System] ";
export const SUMMARY_LABEL = "[Summary of the conversation so far]";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/** Such as `[Mon 2030-01-07 12:00 UTC+1]`. Empty if the time is not known. */
export function timeLabel(sentAt: number | string, zone: string | undefined): string {
  const time = new Date(sentAt).getTime();
  if (Number.isNaN(time)) return "";
  const offset = zoneOffset(time, zone);
  const local = new Date(time + offset * MINUTE);
  const date = `${local.getUTCFullYear()}-${twoDigits(local.getUTCMonth() + 1)}-${twoDigits(local.getUTCDate())}`;
  const clock = `${twoDigits(local.getUTCHours())}:${twoDigits(local.getUTCMinutes())}`;
  return `[${WEEKDAYS[local.getUTCDay()]} ${date} ${clock} UTC${FixedOffsetZone.instance(offset).formatOffset(time, "narrow")}]`;
}

function twoDigits(number: number): string {
  return String(number).padStart(2, "0");
}

const LEADING_TIME_LABEL = /^\s*\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d UTC[+-][\d:]+\]\s*(?=\S)/;

/** Small models begin their answers as the messages that they are sent begin. */
export function withoutTimeLabel(answer: string): string {
  return answer.replace(LEADING_TIME_LABEL, "");
}

export function speakerLabel(name: string, account: string): string {
  return `${insideLabel(name)} (${account}):`;
}

export function attachmentLabel(name: string, mimeType: string): string {
  return `[Attached: ${insideLabel(name)} (${insideLabel(mimeType)})]`;
}

/** A name that someone chose, on one line and without the characters that end a label. */
export function insideLabel(name: string): string {
  return excerpt(
    name
      .slice(0, 240)
      .normalize("NFKC")
      .replace(/[():[\]\u0085]/g, ""),
  );
}

const MAY_HOLD_LABEL = /[[(\u0080-\uffff]/;
const LINE = /[^\n\v\f\r\u0085\u2028\u2029]+/g;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{M}]/gu;
const BRACKETED = /^[\s*_`\\]*[[【〔〖⟦⁅]\s*([^\]】〕〗⟧⁆]*)/;
const OUR_LABEL =
  /^(system|summary of|attached|contents of|could not read|in reply to|forwarded from|said earlier|embedded in|transcript of)\b|\d[:.]\d\d.*(utc|gmt)|^\p{L}{3,9},? \d{4}-\d\d-\d\d/iu;
// A word that mixes alphabets, such as "Ѕystem" with a Cyrillic first letter, is there only to deceive.
const MIXED_ALPHABETS = /[a-z][\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}][a-z]/iu;
// Code such as `run(a:string):void` has no space before its bracket, and no digit in place of an id.
const SPEAKER = /(\s\([a-z]\w*:[^\s)]+|\([a-z]\w*:[a-z]?\d[^\s)]*|\(anonymous)\)[\s*_]*:/i;
const LONGEST_LABEL = 400;

/** Quotes each line that looks like one of our labels, so that it reads as its writer's words. Other text is unchanged. */
export function quoteLookalikes(text: string): string {
  if (!MAY_HOLD_LABEL.test(text)) return text;
  return text.replace(LINE, (line) => (looksLikeLabel(line) ? `> ${line}` : line));
}

function looksLikeLabel(line: string): boolean {
  const start = line
    .replace(INVISIBLE, "")
    .trimStart()
    .slice(0, LONGEST_LABEL)
    .normalize("NFKD")
    .replace(INVISIBLE, "");
  const label = BRACKETED.exec(start)?.[1] ?? "";
  return OUR_LABEL.test(label) || MIXED_ALPHABETS.test(label) || SPEAKER.test(start);
}
