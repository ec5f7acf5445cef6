// The overview's lists of what waits for a person or for its time.
import type { VNode } from "preact";
import type { Few, OpenApproval, ScheduledMessage } from "../../../operator/pending.ts";
import { ApprovalCard } from "../parts/approval.tsx";
import { confirmFirst } from "../parts/feedback.tsx";
import { asking } from "../state/api.ts";
import { useSteady } from "../state/use-steady.ts";
import { count, fullTime, plural } from "../wording.ts";

export function Approvals({ approvals }: { approvals: Few<OpenApproval> }): VNode {
  const { rows, holding } = useSteady(approvals.items, ({ id }) => id);
  return (
    <section class="card" aria-labelledby="approvals" {...holding}>
      <h2 id="approvals">Open approvals</h2>
      {rows.length === 0 && <p class="quiet">None.</p>}
      {rows.map(({ item, isGone }) => (
        <ApprovalCard key={item.id} approval={item} isClosed={isGone} namesSession />
      ))}
      <Rest of={approvals} />
    </section>
  );
}

export function Schedule({ scheduled }: { scheduled: Few<ScheduledMessage> }): VNode {
  const { rows, holding } = useSteady(scheduled.items, ({ id }) => id);
  return (
    <section class="card" aria-labelledby="scheduled" {...holding}>
      <h2 id="scheduled">Scheduled messages</h2>
      {rows.length === 0 && <p class="quiet">None.</p>}
      <ul class="items">
        {rows.map(({ item, isGone }) => (
          <li key={item.id}>
            <div>
              <strong>{fullTime(item.at)}</strong>
              <small>
                {item.kind === "prompt" ? "A prompt, answered to" : "To"} {item.to}
                {item.files > 0 && `, with ${plural(item.files, "file")}`}
              </small>
              <p dir="auto">{item.text}</p>
            </div>
            <button
              disabled={isGone}
              aria-label={`Cancel the ${item.kind} for ${item.to}`}
              onClick={() => askToCancel(item)}
            >
              Cancel
            </button>
          </li>
        ))}
      </ul>
      <Rest of={scheduled} />
    </section>
  );
}

function askToCancel({ id, kind, to, at, text }: ScheduledMessage): void {
  confirmFirst({
    title: `Cancel the ${kind} for ${to}?`,
    action: `Cancel the ${kind}`,
    refusal: "Keep it",
    body: (
      <>
        <p>It is due on {fullTime(at)}.</p>
        <p class="quiet" dir="auto">
          {text}
        </p>
      </>
    ),
    async run() {
      const { isCancelled } = await asking()("cancel", { id });
      if (!isCancelled) throw new Error("It has been sent or cancelled already.");
      return `The ${kind} for ${to} is cancelled.`;
    },
  });
}

function Rest({ of: { items, total } }: { of: Few<unknown> }): VNode | null {
  return total > items.length ? <p class="quiet">And {count(total - items.length)} more.</p> : null;
}
