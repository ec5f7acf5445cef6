// The AI SDK spends most of its time per event, not per character. A busy gateway reads many events at once, so those
// that differ only in their piece of text are joined first. Nothing is held back, so no text is delayed.

const JSON_STRING = String.raw`[^"\\]*(?:\\.[^"\\]*)*`;
/** A delta that holds nothing but text: as a field of an object, or, on `openai-responses`, as a plain string. */
const TEXT_DELTA = new RegExp(
  String.raw`"delta":(?:\{(?:"role":"assistant",|"type":"text_delta",)?"(?:content|text)":"(${JSON_STRING})"(?=(?:,"\w+":(?:null|"assistant"))*\s*\})|"(${JSON_STRING})")`,
);
/** OpenAI numbers its events, and both OpenAI and Anthropic pad them to hide their length. */
const PADDING = /"(?:obfuscation|sequence_number)":(?:"[^"]*"|\d+)|\s/g;

/** An event, cut around its text. The text is still escaped as JSON, and two such texts join into a valid one. */
interface TextEvent {
  before: string;
  text: string;
  after: string;
}

/** `bytes` may begin and end anywhere in a stream of server-sent events. */
export function joinTextEvents(bytes: Buffer): Buffer {
  // Latin-1 keeps every byte, even of a character that is cut in two.
  const events = bytes.toString("latin1").split("\n\n");
  const unfinished = events.pop()!;
  if (events.length < 2) return bytes;
  const joined: TextEvent[] = [];
  let run: TextEvent | undefined;
  for (const event of events) {
    const next = cutAroundText(event);
    if (run && next && isAlike(run.before, next.before) && isAlike(run.after, next.after)) run.text += next.text;
    else joined.push((run = next) ?? { before: event, text: "", after: "" });
  }
  if (joined.length === events.length) return bytes;
  return Buffer.from(
    joined.map(({ before, text, after }) => `${before}${text}${after}\n\n`).join("") + unfinished,
    "latin1",
  );
}

function cutAroundText(event: string): TextEvent | undefined {
  const match = TEXT_DELTA.exec(event);
  if (!match) return undefined;
  const text = match[1] ?? match[2]!;
  const end = match.index + match[0].length - 1;
  return { before: event.slice(0, end - text.length), text, after: event.slice(end) };
}

function isAlike(one: string, other: string): boolean {
  return one === other || one.replace(PADDING, "") === other.replace(PADDING, "");
}
