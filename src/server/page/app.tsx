import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Confirmation, Note, Progress } from "./parts/feedback.tsx";
import { Icon } from "./parts/icon.tsx";
import { type Address, address, hrefOf } from "./state/address.ts";
import { hasEntered } from "./state/api.ts";
import { connection, type ConnectionState, gatewayTime } from "./state/connection.ts";
import { useLive } from "./state/use-live.ts";
import { useValue } from "./state/value.ts";
import { ChatView } from "./views/chat.tsx";
import { OverviewView } from "./views/overview.tsx";
import { PeopleView } from "./views/people.tsx";
import { SessionsView } from "./views/sessions.tsx";
import { capitalised, clockTime } from "./wording.ts";

const STATES: Record<ConnectionState, [words: string, tone: string]> = {
  connecting: ["Connecting", "busy"],
  live: ["Connected", "good"],
  lost: ["Reconnecting", "warn"],
  stopped: ["Stopped", "bad"],
  locked: ["Locked", "bad"],
};

export function App(): VNode {
  const [at, state] = [useValue(address), useValue(connection)];
  const summary = useLive("summary", (ask) => ask("summary", {}), { topics: ["records", "health"], pauseMs: 300 });
  const { mainKey, faults = [], strangers = 0 } = summary.data ?? {};
  // Going back to a view finds it as it was left.
  const lastAt = useRef<Partial<Record<Address["view"], Address>>>({});
  lastAt.current[at.view] = at;
  useEffect(() => void (document.title = `${capitalised(at.view)} · Hawser`), [at.view]);
  if (state === "locked") return <Locked />;

  const link = (view: Address["view"], alerts = 0, about = ""): VNode => (
    <a
      href={hrefOf((view !== at.view && lastAt.current[view]) || { view })}
      aria-current={view === at.view ? "page" : undefined}
    >
      <Icon name={view} />
      <span class="label">{capitalised(view)}</span>
      {alerts > 0 && (
        <span class="count">
          {alerts}
          <span class="unseen"> {about}</span>
        </span>
      )}
    </a>
  );
  const isStale = state === "lost" || state === "stopped";
  return (
    <div class="app">
      <header class="rail">
        {at.view === "chat" && (
          <button class="skip" onClick={() => document.getElementById("draft")?.focus()}>
            Skip to the message box
          </button>
        )}
        <p class="brand">
          <img src="icon.svg" alt="" width="26" height="26" />
          <span>Hawser</span>
        </p>
        <nav aria-label="Views">
          {link("chat")}
          {link("sessions")}
          {link("overview", faults.length, "failing")}
          {link("people", strangers, "waiting")}
        </nav>
        <p class={`connection ${STATES[state][1]}`} role="status" title={STATES[state][0]}>
          <span>{STATES[state][0]}</span>
        </p>
      </header>
      <main class={isStale ? "stale" : undefined}>
        {isStale && <Away hasStopped={state === "stopped"} />}
        {!mainKey ? (
          <Progress live={summary} what="the page" />
        ) : (
          {
            chat: <ChatView mainKey={mainKey} at={at} />,
            sessions: <SessionsView at={at} />,
            overview: <OverviewView />,
            people: <PeopleView />,
          }[at.view]
        )}
        <Note />
      </main>
      <Confirmation />
    </div>
  );
}

function Away({ hasStopped }: { hasStopped: boolean }): VNode {
  const since = gatewayTime.current > 0 && `What you see is from ${clockTime(gatewayTime.current)}. `;
  return (
    <p class={hasStopped ? "banner bad" : "banner warn"} role="alert">
      <Icon name="warning" />
      <span>
        <strong>{hasStopped ? "The gateway has stopped." : "The gateway is not answering."}</strong> {since}
        {hasStopped ? "Start it again, and" : "This page keeps trying. If the gateway was restarted,"} open the new link
        that it prints, or that <code>hawser page</code> gives.
      </span>
    </p>
  );
}

function Locked(): VNode {
  return (
    <main class="locked">
      <div class="card">
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>This page needs a new link</h1>
        <p>
          {hasEntered()
            ? "The gateway has restarted since this browser was let in."
            : "A link works once, and within a day."}{" "}
          Run this on the gateway's machine, and open the link that it prints:
        </p>
        <pre>hawser page</pre>
        <p class="quiet">
          <code>hawser start</code>, <code>hawser chat</code> and <code>npm start</code> print one too.
        </p>
      </div>
    </main>
  );
}
