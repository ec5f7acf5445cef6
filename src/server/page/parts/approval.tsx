import type { VNode } from "preact";
import type { OpenApproval } from "../../../operator/pending.ts";
import { hrefOf } from "../state/address.ts";
import { press } from "../state/say.ts";
import { fullTime, titleText } from "../wording.ts";
import { confirmFirst } from "./feedback.tsx";

interface ApprovalProps {
  approval: OpenApproval;
  /** It has been answered or withdrawn, and only keeps its place. */
  isClosed?: boolean;
  namesSession?: boolean;
}

/** The page answers as the owner would in the web chat, so the same checks apply. */
export function ApprovalCard({ approval, isClosed = false, namesSession = false }: ApprovalProps): VNode {
  const { id, tool, input, key, title, askedOf, endsAt, ownerMayAnswer } = approval;
  const subject = `${tool} for ${titleText(title)}`;
  const answer = (verb: "Approve" | "Deny"): VNode => {
    const ask = (): void =>
      confirmFirst({
        title: `${verb} ${subject}?`,
        action: verb,
        body: (
          <>
            <p>
              {verb === "Approve"
                ? "The tool will run once, with this input:"
                : "The tool will not run with this input:"}
            </p>
            <pre tabIndex={0}>{input}</pre>
          </>
        ),
        run: () =>
          press(`/${verb.toLowerCase()} ${id}`).then(
            () => `Your answer on ${subject} is sent. The web chat has the reply.`,
          ),
      });
    return (
      <button
        class={verb === "Approve" ? "primary" : undefined}
        disabled={isClosed || !ownerMayAnswer}
        aria-label={`${verb} ${subject}`}
        onClick={ask}
      >
        {verb}
      </button>
    );
  };
  return (
    <div class="approval" role="group" aria-label={`Approval of ${subject}`}>
      <p>
        <strong>
          <code>{tool}</code> {isClosed ? "no longer waits" : "waits"} for approval
        </strong>
        {namesSession && (
          <>
            {" "}
            in <a href={hrefOf({ view: "sessions", key })}>{titleText(title)}</a>
          </>
        )}
      </p>
      <pre tabIndex={0}>{input}</pre>
      <div class="buttons">
        {answer("Approve")}
        {answer("Deny")}
        <small>
          {askedOf && `Asked of ${askedOf}. `}Open until {fullTime(endsAt)}.
          {!ownerMayAnswer && " You caused this call, so you cannot answer it."}
        </small>
      </div>
    </div>
  );
}
