import type { RecordChange, Store } from "../store/port.ts";
import { Table } from "../store/table.ts";
import type { Model } from "./agent.ts";

const OPENING = /^\s*<(think|thinking|thought|reasoning)>/i;
// Some chat templates write the opening tag themselves, so that the model's text holds only the closing one.
const LONE_CLOSING = /(?:^|\n)<\/think>|<\/think>\n\n/;
const MAY_BECOME_OPENING = /^\s*<[a-z]{0,9}$/i;
const KNOWN_TO_SKIP_OPENING = /deepseek-r1|qwq|qwen.*thinking/i;

/** By model: whether its last answer had only the closing tag. There is a record only where its name misleads. */
function skippersIn(store: Store): Table<boolean> {
  return new Table(store, "skipsThinkTag");
}

/** A model's text without the reasoning that it begins with. A tag that the answer merely mentions stays. */
export function withoutReasoning(text: string, isFinished = true): string {
  if (!text.includes("<")) return text;
  for (let opening = OPENING.exec(text); opening; opening = OPENING.exec(text)) {
    const closing = `</${opening[1]}>`;
    const end = text.indexOf(closing);
    text = end < 0 ? "" : text.slice(end + closing.length).trimStart();
  }
  return afterLoneClosing(text) ?? (!isFinished && MAY_BECOME_OPENING.test(text) ? "" : text);
}

/** What may be shown of a text that `model` is still writing. With no opening tag, reasoning looks like an answer. */
export function unfinishedAnswer(text: string, model: Model, store: Store): string {
  return skipsOpening(model, store) && !text.includes("</think>") ? "" : withoutReasoning(text, false);
}

/** Learns from a whole text, as it was streamed, how the model's next one will begin. Undefined if that is no news. */
export function noteTagsOf(text: string, model: Model, store: Store): RecordChange | undefined {
  if (!text) return undefined;
  const hasSkipped = afterLoneClosing(text) !== undefined;
  if (hasSkipped === skipsOpening(model, store)) return undefined;
  const value = hasSkipped === KNOWN_TO_SKIP_OPENING.test(model.id) ? null : hasSkipped;
  return skippersIn(store).set(model.ref, value);
}

function skipsOpening({ ref, id }: Model, store: Store): boolean {
  return skippersIn(store).get(ref) ?? KNOWN_TO_SKIP_OPENING.test(id);
}

function afterLoneClosing(text: string): string | undefined {
  const lone = LONE_CLOSING.exec(text);
  if (!lone || /<think>|```/.test(text.slice(0, lone.index))) return undefined;
  return text.slice(lone.index + lone[0].length).trimStart();
}
