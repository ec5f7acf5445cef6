import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { amend, hrefWith } from "../state/address.ts";
import { sent } from "../state/say.ts";
import type { LiveConversation } from "../state/use-conversation.ts";
import { useFollowing } from "../state/use-following.ts";
import { dayName } from "../wording.ts";
import { Progress } from "./feedback.tsx";
import { Icon } from "./icon.tsx";
import { MessageView } from "./message.tsx";
import { continues, rowsOf } from "./rows.ts";

interface TimelineProps {
  live: LiveConversation;
  sessionKey: string;
  fromStart: boolean;
  isChat: boolean;
  empty: ComponentChildren;
  /** Shown after the last message. */
  children?: ComponentChildren;
}

export function Timeline({ live, sessionKey, fromStart, isChat, empty, children }: TimelineProps): VNode {
  const { data } = live;
  const { ref, isAtEnd, toEnd, stay } = useFollowing(!fromStart);
  const jumpToLatest = (): void => (fromStart ? amend({ from: undefined }) : toEnd());
  useEffect(() => sent.listen(jumpToLatest), []);

  // Earlier messages go in above the reader, who must not be moved.
  const fromEnd = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (fromEnd.current !== undefined) ref.current!.scrollTop = ref.current!.scrollHeight - fromEnd.current;
    fromEnd.current = undefined;
  }, [data?.messages[0]?.id]);
  const showEarlier = (): void => {
    fromEnd.current = ref.current!.scrollHeight - ref.current!.scrollTop;
    void live.loadMore("earlier");
  };

  const rows = data ? rowsOf(data) : [];
  const session = { key: sessionKey, sessionId: data?.sessionId };
  const days = rows.map(({ message }) => (message.at > 0 ? new Date(message.at).toDateString() : ""));
  const isRunning = !data?.hasLater && data?.open.some(({ state }) => state === "running");
  return (
    <div class="timeline">
      <div
        ref={ref}
        class="scroller"
        role="log"
        aria-label={isChat ? "Chat" : "Transcript"}
        tabIndex={0}
        onClick={({ target }) => (target as Element).closest("summary") && stay()}
      >
        <div class="messages">
          {data?.hasEarlier && (
            <div class="more">
              <button onClick={showEarlier}>Show earlier messages</button>
            </div>
          )}
          {rows.map((row, index) => (
            <Fragment key={row.key}>
              {days[index] && days[index] !== days[index - 1] && <p class="day">{dayName(row.message.at)}</p>}
              <MessageView row={row} session={session} isChat={isChat} isContinued={continues(row, rows[index + 1])} />
            </Fragment>
          ))}
          {data && rows.length === 0 && empty}
          {isRunning && (
            <p class="working">
              <span class="spinner" />
              Answering…
            </p>
          )}
          {data?.hasLater ? (
            <div class="more">
              <button onClick={() => void live.loadMore("later")}>Show later messages</button>
            </div>
          ) : (
            children
          )}
          <Progress live={live} what="the conversation" />
        </div>
      </div>
      <div class="jumps">
        {data?.hasEarlier && !isAtEnd && (
          <a class="button" href={hrefWith({ from: "start" })}>
            <Icon name="send" />
            Jump to the start
          </a>
        )}
        {data && (!isAtEnd || data.hasLater) && (
          <button onClick={jumpToLatest}>
            <Icon name="down" />
            Jump to the latest
          </button>
        )}
      </div>
    </div>
  );
}
