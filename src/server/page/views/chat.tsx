import type { VNode } from "preact";
import { ApprovalCard } from "../parts/approval.tsx";
import { attach, Composer } from "../parts/composer.tsx";
import { Empty } from "../parts/feedback.tsx";
import { Buttons } from "../parts/message.tsx";
import { Timeline } from "../parts/timeline.tsx";
import { type Address, hrefOf } from "../state/address.ts";
import { useConversation } from "../state/use-conversation.ts";
import { useLive } from "../state/use-live.ts";
import { useFacts } from "./session-facts.tsx";

const FIRST_COMMANDS = ["/help", "/status", "/dock-web"].map((send) => ({ label: send, send }));

export function ChatView({ mainKey, at }: { mainKey: string; at: Address }): VNode {
  const { data: facts, error } = useFacts(mainKey);
  // The start of a long transcript is never loaded again, so it would stay on show after the session was erased.
  const fromStart = at.from === "start" && error?.code !== "not-found";
  const live = useConversation({ key: mainKey }, fromStart);
  const questions = useLive("questions", (ask) => ask("questions", {}), { topics: ["records"], pauseMs: 100 }).data;
  const dock = facts?.dock?.split(":")[0];
  // A question that was put to this chat has its own buttons.
  const buttons = live.data?.asides.flatMap(({ parts }) =>
    parts.flatMap((part) => (part.type === "buttons" ? part.buttons : [])),
  );
  const unasked =
    buttons &&
    facts?.openApprovals.filter(
      ({ id }) => !buttons.some((button) => "send" in button && button.send === `/approve ${id}`),
    );

  const takeFiles = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") attach(event.dataTransfer.files);
  };
  const welcome = (
    <Empty title="Talk to your bot">
      <p>
        This is your main session, the same one as in the terminal. Write below, or type <code>/dock-web</code> in
        another chat of yours to move its replies here.
      </p>
      <Buttons buttons={FIRST_COMMANDS} canPress />
    </Empty>
  );
  return (
    <section class="pane" onDragOver={takeFiles} onDrop={takeFiles}>
      <header class="bar">
        <div class="title">
          <h1>Web chat</h1>
          <p>{["Your main session", facts?.context.model].filter(Boolean).join(" · ")}</p>
        </div>
        {dock && <span class="badge busy">{dock === "web" ? "Docked here" : `Docked to ${dock}`}</span>}
        {facts && (
          <a class="button" href={hrefOf({ view: "sessions", key: mainKey, show: "details" })}>
            Details
          </a>
        )}
      </header>
      <Timeline key={at.from} live={live} sessionKey={mainKey} fromStart={fromStart} isChat empty={welcome}>
        {unasked?.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} />
        ))}
        {questions?.items.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} namesSession />
        ))}
      </Timeline>
      <Composer isAnswering={Boolean(facts?.running || facts?.waiting)} />
    </section>
  );
}
