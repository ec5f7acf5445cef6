import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Revocation } from "../../../operator/pairing.ts";
import type { Admitted, People } from "../../../operator/people.ts";
import { attempt, confirmFirst, Progress } from "../parts/feedback.tsx";
import { operate } from "../state/api.ts";
import { useLive } from "../state/use-live.ts";
import { useSteady } from "../state/use-steady.ts";
import { clockTime, fullTime } from "../wording.ts";

type Stranger = People["waiting"][number];

export function PeopleView(): VNode {
  const live = useLive("people", (ask) => ask("people", {}), { topics: ["records", "health"], pauseMs: 100 });
  return (
    <section class="pane">
      <header class="bar">
        <div class="title">
          <h1>People</h1>
          <p>Who may write to your bot</p>
        </div>
      </header>
      <div class="scroller" tabIndex={0} role="group" aria-label="People">
        <div class="cards">
          <Progress live={live} what="the people" />
          {live.data && <Lists people={live.data} />}
        </div>
      </div>
    </section>
  );
}

function nameOf({ name, account }: { name?: string; account: string }): string {
  return name ? `${name} (${account})` : account;
}

/** While this view is open no row leaves or moves, so a click can only reach the person whom it was meant for. */
function Lists({ people: { waiting, admitted, openBots } }: { people: People }): VNode {
  const strangers = useSteady(waiting, ({ code }) => code, true).rows;
  const members = useSteady(admitted, ({ account }) => account, true);
  const [frozenCount, setFrozenCount] = useState<number>();
  return (
    <>
      <section class="card" aria-labelledby="waiting">
        <h2 id="waiting">Waiting to be let in</h2>
        <ul class="items">
          {strangers.slice(0, frozenCount).map(({ item, isGone }) => (
            <StrangerRow
              key={item.code}
              stranger={item}
              isWaiting={!isGone}
              admitted={admitted.find(({ account }) => account === item.account)}
            />
          ))}
        </ul>
        {(frozenCount ?? strangers.length) === 0 && (
          <p class="quiet">Nobody. A stranger who writes to your bot gets a code, and shows here for an hour.</p>
        )}
      </section>
      {/* A new stranger above would push this list down, so they wait until the pointer has left it. */}
      <section
        class="card"
        aria-labelledby="admitted"
        onPointerEnter={() => setFrozenCount(strangers.length)}
        onPointerLeave={() => setFrozenCount(undefined)}
      >
        <h2 id="admitted">Admitted</h2>
        {openBots.length > 0 && (
          <p class="quiet">
            Anyone may write to {openBots.join(", ")}, where <code>dmPolicy</code> is <code>open</code>.
          </p>
        )}
        {members.rows.length === 0 && openBots.length === 0 && (
          <p class="quiet">Only you, in the terminal and on this page.</p>
        )}
        <ul class="items">
          {members.rows.map(({ item, isGone }) => (
            <MemberRow key={item.account} member={item} isRevoked={isGone} />
          ))}
        </ul>
      </section>
    </>
  );
}

function StrangerRow({
  stranger,
  isWaiting,
  admitted,
}: {
  stranger: Stranger;
  isWaiting: boolean;
  admitted?: Admitted;
}): VNode {
  const { code, name, account, expiresAt } = stranger;
  const approve = (): Promise<void> =>
    attempt(`${nameOf(stranger)} was not approved.`, () =>
      operate("approve", { code }).then(() => `${nameOf(stranger)} is approved, and has been told.`),
    );
  return (
    <li>
      <div>
        <strong>
          <bdi>{name ?? account}</bdi>
        </strong>
        <small>
          {account} · code <code>{code}</code> · until {clockTime(expiresAt)}
        </small>
      </div>
      <span class="actions">
        {!isWaiting && admitted ? <RevokeButton member={admitted} /> : <span />}
        <button
          class={isWaiting ? "primary" : undefined}
          aria-disabled={!isWaiting}
          aria-label={isWaiting ? `Approve ${nameOf(stranger)}` : undefined}
          onClick={() => void (isWaiting && approve())}
        >
          {isWaiting ? "Approve" : admitted ? "Approved" : "Closed"}
        </button>
      </span>
    </li>
  );
}

function MemberRow({ member, isRevoked }: { member: Admitted; isRevoked: boolean }): VNode {
  const { name, account, approvedAt, linkedWith, isOwner, isInConfig, canRevoke } = member;
  const about = [
    name && account,
    approvedAt && `approved ${fullTime(approvedAt)}`,
    linkedWith.length > 0 && `linked with ${linkedWith.join(", ")}`,
    isInConfig && "in the config, which alone can remove it",
  ];
  return (
    <li>
      <div>
        <strong>
          <bdi>{name ?? account}</bdi> {isOwner && <span class="badge busy">Owner</span>}
        </strong>
        <small>{about.filter(Boolean).join(" · ")}</small>
      </div>
      {isRevoked ? <button aria-disabled>Revoked</button> : canRevoke && <RevokeButton member={member} />}
    </li>
  );
}

function RevokeButton({ member }: { member: Admitted }): VNode {
  const name = nameOf(member);
  const outcome = ({ unlinked, stillAdmitted }: Revocation): string =>
    [
      `${name} is revoked.`,
      unlinked.length > 0 && `Unlinked: ${unlinked.join(", ")}.`,
      stillAdmitted && "The config still admits this account.",
    ]
      .filter(Boolean)
      .join(" ");
  const ask = (): void =>
    confirmFirst({
      title: `Revoke ${name}?`,
      action: "Revoke",
      body: (
        <p>
          This account loses its approval and its links, and so does any account that it brought in. Transcripts are
          kept.
        </p>
      ),
      run: () => operate("revoke", { account: member.account }).then(outcome),
    });
  return (
    <button aria-label={`Revoke ${name}`} onClick={ask}>
      Revoke
    </button>
  );
}
