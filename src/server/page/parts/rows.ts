// Puts a transcript, its open turns and what was said beside them into one list.
import type { OpenTurn } from "../../../operator/activity.ts";
import type { Message } from "../../../operator/messages.ts";
import type { Loaded } from "../state/use-conversation.ts";

export interface Row {
  /** The same before and after a turn enters the transcript, so that its selection and open folds last. */
  key: string;
  message: Message;
  /** Of its tool calls, by call id. */
  results: Map<string, Message>;
  state?: OpenTurn["state"];
  isUndone?: boolean;
}

const MINUTE_MS = 60_000;

export function rowsOf({ messages, open, asides, failures, hasEarlier, hasLater }: Loaded): Row[] {
  // Asides and failures go in by their times.
  const beside = [...asides, ...failures.filter((failure) => !asides.some((aside) => tellsOf(aside, failure)))];
  const rows: Row[] = [];
  const uses = new Map<string, number>();
  const from = hasEarlier ? (messages[0]?.at ?? 0) : -Infinity;
  const waiting = beside.filter(({ at }) => at >= from).sort((a, b) => a.at - b.at);
  let turn = "";
  let caller: Row | undefined;

  const addBesideUntil = (time: number): void => {
    while (waiting[0] && waiting[0].at < time) {
      const message = waiting.shift()!;
      rows.push({ key: message.id, message, results: new Map() });
    }
  };
  const add = (message: Message, state?: Row["state"]): void => {
    const { role, at, callId } = message;
    if (role === "result" && caller) return void caller.results.set(callId ?? "", message);
    if (role === "user" || role === "event") turn = String(at);
    const name = `${turn} ${role}`;
    uses.set(name, (uses.get(name) ?? 0) + 1);
    addBesideUntil(at);
    rows.push({ key: `${name} ${uses.get(name)}`, message, results: new Map(), state });
    if (role === "assistant") caller = rows.at(-1);
  };

  for (const message of messages) {
    if (message.undoesFrom) {
      // If the first of them is not loaded, it lies before all that are.
      const first = rows.findLastIndex((row) => row.message.id === message.undoesFrom);
      for (const row of rows.slice(Math.max(0, first)))
        row.isUndone = !beside.includes(row.message) && !row.message.undoesFrom;
    }
    add(message);
  }
  if (hasLater) return rows;
  for (const { question, answer, state } of open) {
    // A command that takes a while is there already, as an aside.
    if (!beside.some(({ id }) => id === question.id)) add(question, state);
    for (const message of answer) add(message, state);
  }
  addBesideUntil(Infinity);
  return rows;
}

export function continues({ message }: Row, next: Row | undefined): boolean {
  return next?.message.role === message.role && !next.state && next.message.at - message.at < MINUTE_MS;
}

/** The web chat is told of its own failures in words, and needs no second note of them. */
function tellsOf(aside: Message, failure: Message): boolean {
  const [said, cause] = [aside, failure].map(({ parts: [part] }) => (part?.type === "text" ? part.text : ""));
  return aside.at >= failure.at && aside.at - failure.at < MINUTE_MS && said!.includes(cause!.slice(0, 60));
}
