import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ListedSession, SessionState } from "../../web/page-api.ts";
import { Empty, Progress } from "../parts/feedback.tsx";
import { Icon } from "../parts/icon.tsx";
import { type Address, amend, hrefOf, hrefWith } from "../state/address.ts";
import { gatewayTime } from "../state/connection.ts";
import { useLive } from "../state/use-live.ts";
import { useSteady } from "../state/use-steady.ts";
import { useValue } from "../state/value.ts";
import { ago, count, fullTime, subtitleText, titleText } from "../wording.ts";

const PAGE_SIZE = 30;
const TYPING_PAUSE_MS = 60;

export function SessionList({ at }: { at: Address }): VNode {
  const { search = "" } = at;
  const page = Math.max(1, Number.parseInt(at.page ?? "") || 1);
  const offset = (page - 1) * PAGE_SIZE;
  const live = useLive(
    `${page} ${search}`,
    async (ask) => ({
      ...(await ask("list", { search, offset, limit: PAGE_SIZE })),
      query: `${page} ${search}`,
      offset,
    }),
    { topics: ["sessions"], pauseMs: 300 },
  );
  const list = live.latest;
  const pageLink = (words: string, to: number, exists: boolean): VNode => (
    <a
      class="button"
      role="link"
      tabIndex={0}
      aria-disabled={!exists}
      href={exists ? hrefWith({ page: to > 1 ? String(to) : "" }) : undefined}
    >
      {words}
    </a>
  );
  return (
    <section class="pane list">
      <header class="bar">
        <h1>Sessions</h1>
        <SearchBox search={search} />
      </header>
      <div class="scroller" aria-busy={!live.data}>
        {(!list || live.error) && <Progress live={live} what="the sessions" />}
        {list && <Rows key={list.query} sessions={list.sessions} at={at} />}
        {list?.totalCount === 0 &&
          (search ? (
            <Empty title="No match">
              <p>
                Try a name, a username, a title or an account such as <code>telegram:101</code>.
              </p>
            </Empty>
          ) : (
            <Empty title="No sessions yet">
              <p>One begins when someone writes to your bot.</p>
            </Empty>
          ))}
      </div>
      {list && (list.totalCount > PAGE_SIZE || page > 1) && (
        <nav class="pager" aria-label="Pages of sessions">
          <span role="status">
            {list.sessions.length > 0
              ? `${count(list.offset + 1)}–${count(list.offset + list.sessions.length)}`
              : "None"}{" "}
            of {count(list.totalCount)}
          </span>
          {pageLink("Newer", page - 1, page > 1)}
          {pageLink("Older", page + 1, offset + PAGE_SIZE < list.totalCount)}
        </nav>
      )}
    </section>
  );
}

function SearchBox({ search }: { search: string }): VNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      amend({ search: typed, page: "" });
      setTyped((latest) => (latest === typed ? undefined : latest));
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Search sessions"
        placeholder="Name or account"
        maxLength={200}
        value={typed ?? search}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

function Rows({ sessions, at }: { sessions: ListedSession[]; at: Address }): VNode {
  const steady = useSteady(sessions, ({ key }) => key);
  const rows = steady.rows.map(({ item }) => item);
  const now = useValue(gatewayTime);
  // The list is one stop for Tab, and the arrow keys move within it.
  const tabStop = rows.find(({ key }) => key === at.key) ?? rows[0];
  return (
    <ul class="rows" aria-label="Sessions" {...steady.holding} onKeyDown={moveByArrows}>
      {rows.map((session) => {
        const { key, title, kind, updatedAt } = session;
        return (
          <li key={key}>
            <a
              href={hrefOf({ view: "sessions", search: at.search, page: at.page, key })}
              aria-current={key === at.key}
              tabIndex={session === tabStop ? 0 : -1}
            >
              <span class={`avatar ${kind}`} aria-hidden="true">
                {kind === "group" || kind === "thread" ? "#" : /\p{L}/u.exec(title.name)?.[0].toUpperCase()}
              </span>
              <bdi class="name">{titleText(title)}</bdi>
              <time title={fullTime(updatedAt)}>{ago(now - updatedAt)}</time>
              <small>{subtitleText(session)}</small>
              <StateBadge state={session} />
            </a>
          </li>
        );
      })}
    </ul>
  );
}

function moveByArrows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")!.focus();
}

export function StateBadge({
  state: { running, waiting, openApprovals, hasFailed },
}: {
  state: SessionState;
}): VNode | null {
  if (running > 0) return <span class="badge busy">{waiting > 0 ? `Running, ${waiting} waiting` : "Running"}</span>;
  if (waiting > 0) return <span class="badge warn">{waiting} waiting</span>;
  if (openApprovals.length > 0) return <span class="badge warn">Approval</span>;
  return hasFailed ? <span class="badge bad">Failed</span> : null;
}
