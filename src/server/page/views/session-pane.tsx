import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { ApprovalCard } from "../parts/approval.tsx";
import { attempt, confirmFirst, Empty, Progress } from "../parts/feedback.tsx";
import { Icon } from "../parts/icon.tsx";
import { download } from "../parts/stored-file.tsx";
import { Timeline } from "../parts/timeline.tsx";
import { type Address, hrefOf, hrefWith } from "../state/address.ts";
import { operate } from "../state/api.ts";
import { type SessionRef, useConversation } from "../state/use-conversation.ts";
import { fullTime, plural, subtitleText, titleText } from "../wording.ts";
import { type Facts, SessionFacts, useFacts } from "./session-facts.tsx";
import { StateBadge } from "./session-list.tsx";

export function SessionPane({ sessionKey: key, at }: { sessionKey: string; at: Address }): VNode {
  const fromStart = at.from === "start";
  const session = { key, sessionId: at.earlier };
  const conversation = useConversation(session, fromStart);
  const live = useFacts(key);
  const isRemoved = live.error?.code === "not-found";
  const facts = live.data;
  const archive = facts?.earlier.find(({ sessionId }) => sessionId === at.earlier);

  // On a phone the list has just gone, and the keyboard's focus with it.
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (!document.querySelector<HTMLElement>(".list")?.offsetParent) heading.current!.focus();
  }, []);

  return (
    <section class={at.show ? "pane session shows-details" : "pane session"}>
      <header class="bar">
        <a
          class="button plain back"
          aria-label="Back to the list"
          href={hrefOf({ view: "sessions", search: at.search, page: at.page })}
        >
          <Icon name="back" />
        </a>
        <div class="title">
          <h2 ref={heading} tabIndex={-1}>
            <bdi>{facts ? titleText(facts.title) : "Session"}</bdi>
          </h2>
          <p>{facts ? subtitleText(facts) : key}</p>
        </div>
        {facts && (
          <>
            <StateBadge state={facts} />
            <a class="button toggle" href={hrefWith({ show: at.show ? undefined : "details" })}>
              {at.show ? "Transcript" : "Details"}
            </a>
          </>
        )}
      </header>
      {isRemoved ? (
        <Empty title="This session is not there">
          <p>It may have been deleted, or joined to another by a link.</p>
        </Empty>
      ) : (
        <div class="split">
          <div class="pane transcript">
            {archive && (
              <p class="banner">
                <Icon name="info" />
                <span>
                  An earlier session, which ended on {fullTime(archive.endedAt)}.{" "}
                  <a href={hrefWith({ earlier: "", from: undefined })}>Show the present one</a>
                </span>
              </p>
            )}
            <Timeline
              key={`${at.earlier} ${at.from}`}
              live={conversation}
              sessionKey={key}
              fromStart={fromStart}
              isChat={false}
              empty={<Empty title="Nothing has been said in this session" />}
            >
              {!archive &&
                facts?.openApprovals.map((approval) => <ApprovalCard key={approval.id} approval={approval} />)}
            </Timeline>
          </div>
          <aside class="details scroller" aria-label="About this session">
            <Progress live={live} what="the details" />
            {facts && (
              <SessionFacts facts={facts} at={at}>
                <button
                  onClick={() =>
                    void attempt(`${titleText(facts.title)} was not exported.`, () => exportSession(session))
                  }
                >
                  Export
                </button>
                <button onClick={() => askToReset(facts)}>Reset…</button>
              </SessionFacts>
            )}
          </aside>
        </div>
      )}
    </section>
  );
}

function askToReset({ key, title, running, waiting, openApprovals }: Facts): void {
  const name = titleText(title);
  const effects = [
    running > 0 && "stop the turn that is running",
    waiting > 0 && `cancel ${plural(waiting, "waiting message")}`,
    openApprovals.length > 0 && `withdraw ${plural(openApprovals.length, "open approval")}`,
  ].filter(Boolean);
  confirmFirst({
    title: `Reset ${name}?`,
    action: "Reset session",
    body: (
      <>
        <p>
          {effects.length > 0 ? (
            <strong>This will {new Intl.ListFormat("en-GB").format(effects as string[])}.</strong>
          ) : (
            "Nothing is running or waiting in it now."
          )}
        </p>
        <p>
          A new session begins. The transcript is kept, and <code>/resume</code> in its chat goes back to it.
        </p>
        <p>
          <small>{key}</small>
        </p>
      </>
    ),
    run: () => operate("reset", { key }).then(() => `${name} has a new session.`),
  });
}

async function exportSession({ key, sessionId }: SessionRef): Promise<void> {
  let part = await operate("export", { key, sessionId, skip: 0 });
  const parts = [part.markdown];
  while (part.next !== undefined) {
    part = await operate("export", { key, sessionId: part.sessionId, skip: part.next });
    parts.push(part.markdown);
  }
  download(`session-${part.sessionId}.md`, new Blob(parts));
}
