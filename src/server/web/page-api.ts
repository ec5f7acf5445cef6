// What only the page asks. For the rest it calls the operator's methods, as the CLI does.
import { z } from "zod";
import { cancel } from "../../actions/send.ts";
import { openApprovalsOf } from "../../approvals/approval.ts";
import { HOUR, SECOND } from "../../base/clock.ts";
import { HawserError } from "../../base/errors.ts";
import { parseWith } from "../../config/parse.ts";
import type { Runtime } from "../../gateway/runtime.ts";
import { Activity } from "../../operator/activity.ts";
import { currentFaults } from "../../operator/health.ts";
import { listSessions, type SessionSummary } from "../../operator/listing.ts";
import { findSession } from "../../operator/lookup.ts";
import type { Message } from "../../operator/messages.ts";
import {
  describeApproval,
  type Few,
  isPutToOwnerFromElsewhere,
  type OpenApproval,
  openApprovals,
  type ScheduledMessage,
  scheduledMessages,
} from "../../operator/pending.ts";
import { listPeople, type People } from "../../operator/people.ts";
import { type SessionFacts, sessionFacts } from "../../operator/session-detail.ts";
import { readStatus, type Status } from "../../operator/status.ts";
import { type Title, titleOf } from "../../operator/titles.ts";
import type { Page } from "../../operator/transcript-pages.ts";
import type { Row } from "../../sessions/row.ts";
import type { HourOfUse, Usage } from "../usage.ts";
import type { Asides } from "./asides.ts";
import { type Conversation, conversationInput, Conversations, pageInput, sessionRef } from "./conversation.ts";

const nothing = z.strictObject({});

const PAGE_INPUTS = {
  summary: nothing,
  overview: nothing,
  people: nothing,
  questions: nothing,
  list: z.strictObject({ search: z.string().max(200), offset: z.int().min(0), limit: z.int().min(1).max(100) }),
  facts: z.strictObject({ key: sessionRef.key }),
  conversation: conversationInput,
  messages: pageInput,
  cancel: z.strictObject({ id: z.string().max(100) }),
};

export type PageMethod = keyof typeof PAGE_INPUTS;
export type PageInput<Name extends PageMethod> = z.output<(typeof PAGE_INPUTS)[Name]>;
export type PageOutput<Name extends PageMethod> = Awaited<ReturnType<PageApi[Name]>>;

export interface SessionState {
  title: Title;
  running: number;
  waiting: number;
  openApprovals: OpenApproval[];
  /** The last thing that happened in it was a failure. */
  hasFailed: boolean;
}

export type ListedSession = SessionSummary & SessionState;

export interface Overview extends Status {
  /** The last 24, the present one last. */
  hours: HourOfUse[];
  /** Of the sessions that `failures` names and that still exist, by key. */
  titles: Record<string, Title>;
  approvals: Few<OpenApproval>;
  scheduled: Few<ScheduledMessage>;
}

// A failure is noted a moment before the commit that stores it moves the row's time.
const SAME_COMMIT_MS = SECOND;

export class PageApi {
  readonly #activity: Activity;
  readonly #conversations: Conversations;

  constructor(
    private readonly runtime: Runtime,
    private readonly usage: Usage,
    asides: Asides,
  ) {
    this.#activity = new Activity(runtime.services, runtime.pipeline.running);
    this.#conversations = new Conversations(runtime.services, this.#activity, asides);
  }

  async call(method: string, input: unknown): Promise<unknown> {
    if (!Object.hasOwn(PAGE_INPUTS, method)) throw new HawserError("not-found", `There is no method "${method}".`);
    const checked = parseWith(PAGE_INPUTS[method as PageMethod], input, `The input of ${method}`);
    return this[method as PageMethod](checked as never);
  }

  /** What every view needs. It reads nothing from the store, so it answers while that fails. */
  summary(): { mainKey: string; faults: string[]; strangers: number } {
    const { services } = this.runtime;
    const strangers = services.pairingRequests.pending().length;
    return { mainKey: services.directory.mainKey, faults: currentFaults(services), strangers };
  }

  async overview(): Promise<Overview> {
    const { services } = this.runtime;
    const status = await readStatus(services);
    const titles: Overview["titles"] = {};
    for (const key of new Set(status.failures.map(({ subject }) => subject))) {
      const row = await services.store.row(key);
      if (row) titles[key] = titleOf(services, key, row);
    }
    const present = Math.floor(services.clock.now() / HOUR);
    const hours = Array.from({ length: 24 }, (_, index): HourOfUse => {
      const at = (present - 23 + index) * HOUR;
      return (
        this.usage.hours.find((hour) => hour.at === at) ?? { at, turns: 0, failed: 0, inputTokens: 0, outputTokens: 0 }
      );
    });
    return {
      ...status,
      hours,
      titles,
      approvals: await openApprovals(services),
      scheduled: scheduledMessages(services),
    };
  }

  people(): People {
    return listPeople(this.runtime.services);
  }

  /** What other sessions ask the owner to approve. */
  questions(): Promise<Few<OpenApproval>> {
    const { services } = this.runtime;
    return openApprovals(services, (approval) => isPutToOwnerFromElsewhere(services, approval));
  }

  async list(query: PageInput<"list">): Promise<{ sessions: ListedSession[]; totalCount: number }> {
    const { services } = this.runtime;
    const { sessions, totalCount } = await listSessions(services, query);
    const described = sessions.map(async (session) => {
      const row = await services.store.row(session.key);
      return row ? [{ ...session, ...(await this.#stateOf(session.key, row)) }] : [];
    });
    return { sessions: (await Promise.all(described)).flat(), totalCount };
  }

  async facts(input: PageInput<"facts">): Promise<SessionFacts & SessionState> {
    const { services } = this.runtime;
    const { key, row } = await findSession(services, input.key);
    return { ...(await sessionFacts(services, key)), ...(await this.#stateOf(key, row)) };
  }

  conversation(input: PageInput<"conversation">): Promise<Conversation> {
    return this.#conversations.latest(input);
  }

  messages(input: PageInput<"messages">): Promise<Page<Message>> {
    return this.#conversations.page(input);
  }

  async cancel({ id }: PageInput<"cancel">): Promise<{ isCancelled: boolean }> {
    return { isCancelled: await cancel(this.runtime.services, id) };
  }

  async #stateOf(key: string, row: Row): Promise<SessionState> {
    const { services } = this.runtime;
    const failure = services.failures.latestFirst().find(({ subject }) => subject === key);
    return {
      title: titleOf(services, key, row),
      ...(await this.#activity.counts(key)),
      hasFailed:
        failure !== undefined && failure.at >= Math.max(row.updatedAt - SAME_COMMIT_MS, row.lastInteractionAt ?? 0),
      openApprovals: openApprovalsOf(services, row).map((approval) => describeApproval(services, approval, row)),
    };
  }
}
