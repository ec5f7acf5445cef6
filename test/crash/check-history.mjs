import { planOf } from "./tool-model.mjs";

/** A user's transcripts must hold each message once, in order, and then each call of its plan once, with a result. */
export function checkHistory(user, messages, questions, faults) {
  const turns = [];
  for (const message of messages) {
    if (message.role === "user") turns.push({ question: message.content[0].text, rest: [] });
    else turns.at(-1).rest.push(message);
  }
  if (turns.map(({ question }) => question).join() !== questions.join())
    faults.push(`the transcripts of ${user} differ from what was written`);

  for (const { question, rest } of turns) {
    const calls = rest.flatMap(({ content }) => content).filter(({ type }) => type === "toolCall");
    const results = rest.filter(({ role }) => role === "toolResult");
    if (asSet(calls.map(({ id }) => id)) !== asSet(results.map(({ toolCallId }) => toolCallId)))
      faults.push(`the calls and results of ${question} do not match in the transcript`);
    const names = asSet(calls.map(({ name }) => name));
    const wasGivenUp = rest.at(-1)?.stopReason === "error";
    if (!wasGivenUp && names !== asSet(planOf(question).flat()))
      faults.push(`the transcript has the calls "${names}" for ${question}`);
  }
}

const asSet = (texts) => texts.toSorted((a, b) => a.localeCompare(b)).join();
