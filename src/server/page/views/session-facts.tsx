import type { ComponentChildren, VNode } from "preact";
import type { PageOutput } from "../../web/page-api.ts";
import { type Address, hrefWith } from "../state/address.ts";
import { gatewayTime } from "../state/connection.ts";
import { type Live, useLive } from "../state/use-live.ts";
import { useValue } from "../state/value.ts";
import { count, fullTime } from "../wording.ts";

export type Facts = PageOutput<"facts">;

export function useFacts(key: string): Live<Facts> {
  return useLive(key, (ask) => ask("facts", { key }), { topics: [`session ${key}`, "records"], pauseMs: 100 });
}

/** The children are the session's actions. */
export function SessionFacts({
  facts,
  at,
  children,
}: {
  facts: Facts;
  at: Address;
  children: ComponentChildren;
}): VNode {
  const { context, nextReset, row, earlier } = facts;
  const { used, window, estimated } = context;
  const now = useValue(gatewayTime);
  const fact = (name: string, value: ComponentChildren): VNode => (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  );
  return (
    <>
      <dl>
        {fact(
          "Context",
          <>
            <span class="meter" aria-hidden="true">
              <i style={{ width: `${(100 * used) / window}%` }} />
            </span>
            {estimated && "About "}
            {count(used)} of {count(window)} tokens ({Math.round((100 * used) / window)}%)
          </>,
        )}
        {fact("Model", context.model)}
        {row.spentTokens ? fact("Spent in this session", `${count(row.spentTokens)} tokens`) : null}
        {fact(
          "Next reset",
          !nextReset ? (
            "None"
          ) : nextReset.at > now ? (
            `${fullTime(nextReset.at)} (${nextReset.reason})`
          ) : (
            <>
              <span class="badge warn">Expired</span> on {fullTime(nextReset.at)} ({nextReset.reason}). The next message
              begins a new session.
            </>
          ),
        )}
        {fact("Replies last went to", facts.route ?? "Nowhere yet")}
        {fact("Dock", facts.dock ?? "None")}
        {fact("Key", <code>{facts.key}</code>)}
      </dl>
      <div class="buttons">{children}</div>
      {earlier.length > 0 && (
        <nav aria-labelledby="earlier">
          <h3 id="earlier">Earlier sessions</h3>
          <ul class="links">
            {earlier.map(({ sessionId, label, preview, endedAt }) => (
              <li key={sessionId}>
                <a
                  href={hrefWith({ earlier: sessionId, from: undefined, show: undefined })}
                  aria-current={sessionId === at.earlier}
                >
                  <bdi>{label ?? preview}</bdi>
                  <small>Ended {fullTime(endedAt)}</small>
                </a>
              </li>
            ))}
          </ul>
        </nav>
      )}
    </>
  );
}
