import type { VNode } from "preact";
import { Empty } from "../parts/feedback.tsx";
import type { Address } from "../state/address.ts";
import { SessionList } from "./session-list.tsx";
import { SessionPane } from "./session-pane.tsx";

export function SessionsView({ at }: { at: Address }): VNode {
  return (
    <div class={at.key ? "sessions is-open" : "sessions"}>
      <SessionList at={at} />
      {at.key ? (
        <SessionPane key={at.key} sessionKey={at.key} at={at} />
      ) : (
        <section class="pane session">
          <Empty title="No session is open">
            <p>Choose one from the list to read its transcript.</p>
          </Empty>
        </section>
      )}
    </div>
  );
}
