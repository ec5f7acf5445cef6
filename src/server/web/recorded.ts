// Tells which part of a reply the web chat shows already, because the history holds it.
import { MINUTE } from "../../base/clock.ts";
import { type Button, buttonsIn } from "../../base/parts.ts";
import { asJobs, inboxLane } from "../../inbox/job.ts";
import { isNote } from "../../operator/activity.ts";
import type { Needs } from "../../services.ts";
import { partsOf, textOf } from "../../sessions/transcript.ts";

interface Said {
  text: string;
  buttons: Button[];
}

const MAX_COMPARED = 200;
const FILE_LABELS = /\n\[Attached: .*\]/g;

/** The longest of the assistant's latest answers and notes that `text` begins with. What follows it is a remark. */
export async function recordedStartOf(
  services: Needs<"store" | "secrets" | "directory">,
  transcript: string,
  text: string,
): Promise<Said | undefined> {
  const jobs = asJobs(await services.store.queue(inboxLane(services.directory.mainKey)));
  const notes = jobs.filter(isNote).map(({ body }) => ({ text: body.envelope.text, buttons: [] }));
  return [...notes, ...(await latestAnswers(services, transcript))]
    .flatMap((said) => [said, { ...said, text: said.text.replace(FILE_LABELS, "") }])
    .map((said) => ({ ...said, text: services.secrets.redact(said.text).trim() }))
    .filter((said) => text.startsWith(said.text) && /^$|^\s*\n\n/.test(text.slice(said.text.length)))
    .sort((a, b) => b.text.length - a.text.length)[0];
}

/** From the transcript's last minute, newest first. An answer is all that its turn said, also before tool calls. */
async function latestAnswers({ store }: Needs<"store">, transcript: string): Promise<Said[]> {
  const answers: Said[] = [];
  /** The answer whose turn is being read. */
  let answer: Said | undefined;
  let since: number | undefined;
  for await (const { message, timestamp } of store.entries(transcript, "newest-first")) {
    if (message?.role === "user") answer = undefined;
    if (message?.role !== "assistant") continue;
    const at = Date.parse(timestamp);
    if (!(at >= (since ??= at - MINUTE)) || answers.length === MAX_COMPARED) break;
    const [text, parts] = [textOf(message), partsOf(message)];
    const isBeforeCall = parts.some(({ type }) => type === "toolCall");
    if (answer && isBeforeCall) answer.text = [text, answer.text].filter((each) => each.trim()).join("\n\n");
    else answers.push((answer = { text, buttons: buttonsIn(parts) }));
  }
  return answers;
}
