const OPENING = /^\s*<(think|thinking|thought|reasoning)>/i;
// Some chat templates write the opening tag themselves, so that the model's text holds only the closing one.
const LONE_CLOSING = /(?:^|\n)<\/think>|<\/think>\n\n/;
const MAY_BECOME_OPENING = /^\s*<[a-z]{0,9}$/i;

/** A model's text without the reasoning that it begins with. A tag that the answer merely mentions stays. */
export function withoutReasoning(text: string, isFinished = true): string {
  if (!text.includes("<")) return text;
  for (let opening = OPENING.exec(text); opening; opening = OPENING.exec(text)) {
    const closing = `</${opening[1]}>`;
    const end = text.indexOf(closing);
    text = end < 0 ? "" : text.slice(end + closing.length).trimStart();
  }
  const lone = LONE_CLOSING.exec(text);
  if (lone && !/<think>|```/.test(text.slice(0, lone.index)))
    return text.slice(lone.index + lone[0].length).trimStart();
  return !isFinished && MAY_BECOME_OPENING.test(text) ? "" : text;
}
