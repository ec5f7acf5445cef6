import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Message, ShownPart } from "../../../operator/messages.ts";
import type { SessionRef } from "../state/use-conversation.ts";
import { Icon } from "./icon.tsx";
import { StoredFile } from "./stored-file.tsx";

interface ToolCallProps {
  call: Extract<ShownPart, { type: "call" }>;
  result: Message | undefined;
  isRunning: boolean;
  session: SessionRef;
}

export function ToolCall({ call, result, isRunning, session }: ToolCallProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const [state, tone] = stateOf(result, isRunning);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="fold" />
        <code>{call.name}</code>
        <span class="preview">{call.input.slice(0, 200)}</span>
        <span class={`badge ${tone}`}>{state}</span>
      </summary>
      {isOpen && (
        <div class="unfolded">
          <small>Input</small>
          <Json text={call.input} />
          {result && <small>Result</small>}
          {result?.parts.map((part) =>
            part.type === "file" ? (
              <StoredFile file={part} session={session} />
            ) : (
              part.type === "text" && <Json text={part.text} />
            ),
          )}
        </div>
      )}
    </details>
  );
}

function stateOf(result: Message | undefined, isRunning: boolean): [words: string, tone: string] {
  if (!result) return isRunning ? ["Running", "busy"] : ["No result", ""];
  if (result.isHeld) return ["Held for approval", "warn"];
  return result.isError ? ["Failed", "bad"] : ["Done", "good"];
}

/** Text that is not JSON is shown as it is. */
function Json({ text }: { text: string }): VNode {
  let shown = text;
  try {
    const value: unknown = JSON.parse(text);
    // Parsing would round a long number, such as an id.
    if (JSON.stringify(value) === text) shown = JSON.stringify(value, null, 2);
  } catch {}
  return <pre tabIndex={0}>{shown}</pre>;
}
