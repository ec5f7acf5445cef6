import type { VNode } from "preact";
import type { ChannelStatus } from "../../../operator/status.ts";
import type { Overview } from "../../web/page-api.ts";
import { Chart } from "../parts/chart.tsx";
import { Progress } from "../parts/feedback.tsx";
import { Icon } from "../parts/icon.tsx";
import { hrefOf } from "../state/address.ts";
import { gatewayTime } from "../state/connection.ts";
import { useLive } from "../state/use-live.ts";
import { useSteady } from "../state/use-steady.ts";
import { useValue } from "../state/value.ts";
import { ago, capitalised, count, fullTime, plural, titleText } from "../wording.ts";
import { Approvals, Schedule } from "./pending.tsx";

const HOUR_MS = 3_600_000;
const BOT_STATES: Record<ChannelStatus["state"], [words: string, tone: string]> = {
  ready: ["Connected", "good"],
  connecting: ["Connecting", "busy"],
  failed: ["Failing", "bad"],
  stopped: ["Not started", "warn"],
};

export function OverviewView(): VNode {
  const now = useValue(gatewayTime);
  // The charts move on with the hour, even if nothing happens.
  const live = useLive(`overview ${Math.floor(now / HOUR_MS)}`, (ask) => ask("overview", {}), {
    topics: ["sessions", "queues", "records", "health"],
    pauseMs: 500,
  });
  const overview = live.latest;
  return (
    <section class="pane">
      <header class="bar">
        <div class="title">
          <h1>Overview</h1>
          <p>{overview && `${overview.model} · ${overview.path}`}</p>
        </div>
      </header>
      <div class="scroller" tabIndex={0} role="group" aria-label="Overview">
        <div class="cards">
          {(!overview || live.error) && <Progress live={live} what="the overview" />}
          {overview && (
            <>
              <Verdict overview={overview} now={now} />
              <Figures overview={overview} />
              <div class="pair">
                <Chart
                  title="Turns in 24 hours"
                  hours={overview.hours}
                  series={[
                    { name: "finished", tone: "main", valueOf: ({ turns, failed }) => turns - failed },
                    { name: "failed", tone: "bad", valueOf: ({ failed }) => failed },
                  ]}
                />
                <Chart
                  title="Tokens in 24 hours"
                  hours={overview.hours}
                  series={[
                    { name: "in", tone: "main", valueOf: ({ inputTokens }) => inputTokens },
                    { name: "out", tone: "second", valueOf: ({ outputTokens }) => outputTokens },
                  ]}
                />
              </div>
              <Channels channels={overview.channels} />
              {overview.mcpServers.length > 0 && <McpServers servers={overview.mcpServers} />}
              <Failures overview={overview} now={now} />
              <Approvals approvals={overview.approvals} />
              <Schedule scheduled={overview.scheduled} />
            </>
          )}
        </div>
      </div>
    </section>
  );
}

function botName({ channel, accountId }: { channel: string; accountId: string }): string {
  return accountId === "default" ? capitalised(channel) : `${capitalised(channel)} (${accountId})`;
}

function Verdict({
  overview: { faults: botFaults, mcpServers, stranded, failures },
  now,
}: {
  overview: Overview;
  now: number;
}): VNode {
  const failing = mcpServers.filter(({ state }) => state === "failed");
  const faults = [...botFaults, ...failing.map(({ name }) => `The MCP server ${name} is not running.`)];
  const recent = failures.filter(({ at }) => at > now - HOUR_MS).length;
  const worries = [
    ...faults,
    ...stranded.map(
      (work) =>
        `${plural(work.messages, "message")} and ${count(work.replies)} to send are waiting for ${botName(work)} to connect.`,
    ),
    ...(recent > 0 ? [`${plural(recent, "failure")} in the last hour. The causes are below.`] : []),
  ];
  const [tone, words] =
    faults.length > 0
      ? ["bad", "Something is failing"]
      : worries.length > 0
        ? ["warn", "Running, with some trouble"]
        : ["good", "All is well"];
  return (
    <div class={`verdict ${tone}`} role="status">
      <Icon name={tone === "good" ? "check" : "warning"} />
      <div>
        <h2>{words}</h2>
        {worries.length > 0 ? (
          worries.map((worry) => <p>{worry}</p>)
        ) : (
          <p>No bot is failing, and nothing has failed in the last hour.</p>
        )}
      </div>
    </div>
  );
}

function Figures({ overview: { sessionCount, activeLastHour, queued } }: { overview: Overview }): VNode {
  const figures = {
    Sessions: sessionCount,
    "Active in the last hour": activeLastHour,
    "Messages to answer": queued.messages,
    "Replies to send": queued.replies,
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(([name, amount]) => (
        <div class="card">
          <dt>{name}</dt>
          <dd>{count(amount)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Channels({ channels }: { channels: ChannelStatus[] }): VNode {
  return (
    <section class="card" aria-labelledby="channels">
      <h2 id="channels">Channels</h2>
      {channels.length === 0 && (
        <p class="quiet">
          Only the terminal and the web chat. <code>hawser init</code> adds Telegram, Discord or Slack.
        </p>
      )}
      <ul class="items">
        {channels.map((bot) => (
          <li>
            <div>
              <strong>{botName(bot)}</strong>
              <small>
                Direct messages: {bot.dmPolicy} · Groups: {bot.groupPolicy}
              </small>
              {bot.error && <p>{bot.error}</p>}
            </div>
            <span class={`badge ${BOT_STATES[bot.state][1]}`}>{BOT_STATES[bot.state][0]}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function McpServers({ servers }: { servers: Overview["mcpServers"] }): VNode {
  return (
    <section class="card" aria-labelledby="mcp">
      <h2 id="mcp">MCP servers</h2>
      <ul class="items">
        {servers.map(({ name, state, tools, restarts, lastFault }) => (
          <li>
            <div>
              <strong>{name}</strong>
              <small>
                {plural(tools, "tool")} · {plural(restarts, "restart")}
              </small>
              {lastFault && <p>Last fault: {lastFault}</p>}
            </div>
            <span class={`badge ${{ starting: "busy", running: "good", failed: "bad" }[state]}`}>
              {capitalised(state)}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Failures({ overview: { failures, titles }, now }: { overview: Overview; now: number }): VNode {
  const { rows, holding } = useSteady(failures, (failure) => JSON.stringify(failure));
  return (
    <section class="card" aria-labelledby="failures">
      <h2 id="failures">Latest failures</h2>
      {failures.length === 0 && <p class="quiet">None.</p>}
      <ul class="items" {...holding}>
        {rows.map(({ item: { at, kind, subject, reason } }) => (
          <li>
            <div>
              <strong>
                {kind === "turn" ? "A turn in " : "A reply to "}
                {titles[subject] ? (
                  <a href={hrefOf({ view: "sessions", key: subject })}>{titleText(titles[subject])}</a>
                ) : (
                  subject
                )}
              </strong>
              <p>{reason}</p>
            </div>
            <time title={fullTime(at)}>{ago(now - at)}</time>
          </li>
        ))}
      </ul>
    </section>
  );
}
