import type { ModelMessage } from "hawser";

/** What a strict provider would refuse in a request. */
export function faultsIn(messages: ModelMessage[]) {
  const faults: string[] = [];
  const ids = new Set<string>();
  for (const [index, { role, content }] of messages.entries()) {
    const before = messages[index - 1];
    const open = before?.role === "assistant" ? before.content.filter((part) => part.type === "tool-call") : [];
    const expected = open.length > 0 ? "tool" : !before || before.role === "assistant" ? "user" : "assistant";
    if (role !== expected) faults.push(`message ${index} is ${role}, not ${expected}`);
    if (content.length === 0) faults.push(`message ${index} is empty`);
    if (role === "tool" && content.map((part) => part.toolCallId).join() !== open.map((part) => part.toolCallId).join())
      faults.push(`message ${index} does not answer the calls before it`);
    for (const part of content) {
      if (part.type === "text" && !part.text.trim()) faults.push(`message ${index} has an empty text`);
      if (part.type === "tool-call" && ids.has(part.toolCallId)) faults.push(`${part.toolCallId} is used twice`);
      if (part.type === "tool-call") ids.add(part.toolCallId);
    }
  }
  if (messages.at(-1)?.role === "assistant") faults.push("it ends with the assistant");
  return faults;
}

/** A request in a line for each message, without the times. */
export function outline(messages: ModelMessage[]) {
  const describe = (part: ModelMessage["content"][number]) => {
    if (part.type === "tool-call") return `${part.toolName}(${JSON.stringify(part.input)})`;
    if (part.type === "tool-result") return typeof part.output.value === "string" ? part.output.value : "<content>";
    return part.type === "text" ? part.text.replace(/^\[\w{3} [^\]]*\] /gm, "") : `<${part.type}>`;
  };
  return messages.map(({ role, content }) => `${role}: ${content.map(describe).join(" + ")}`);
}
