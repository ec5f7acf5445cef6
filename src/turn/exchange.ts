import type { ToolSet } from "ai";
import type { Model, Usage } from "../agent/agent.ts";
import { type PromptPart, promptPart } from "../agent/prompt.ts";
import type { Cancellation } from "../base/cancellation.ts";
import { messageOf } from "../base/errors.ts";
import type { Envelope, Origin } from "../channel/envelope.ts";
import { accountOf } from "../config/account.ts";
import { diverted, outboxItem, outboxLane, removal, type Reply } from "../delivery/delivery.ts";
import { addressOf, dockFault, followDock, originRoute, type Route } from "../delivery/routes.ts";
import type { Lane } from "../store/lanes.ts";
import type { Change, Outcome, QueueItem } from "../store/port.ts";
import type { Context } from "./context.ts";
import { INBOX_PREFIX, isFromChat, type Job } from "../inbox/job.ts";
import type { Services } from "../services.ts";
import type { Session } from "./session.ts";

type Staged = Required<Pick<Change, "sessions" | "transcripts" | "enqueue" | "dequeue" | "records">>;

const nothingStaged = (): Staged => ({ sessions: [], transcripts: [], enqueue: [], dequeue: [], records: [] });

/** One run of one job. It gathers all that the job changes, so that one commit stores it. */
export class Exchange implements Context {
  job: Job;
  envelope: Envelope;
  text: string;
  answer: string | undefined;
  /** Set by the first step of the chain. */
  session!: Session;
  tools: ToolSet;
  readonly promptParts: PromptPart[] = [];
  /** Set once a model has answered. */
  answeredBy: { model: Model; requestLength: number } | undefined;
  /** What the chat is being shown while the agent works. */
  progress: { stop(): Promise<void> } | undefined;
  /** One for each call to a model. */
  readonly usage: Usage[] = [];
  /** What an interrupting command cut short, in words. */
  interrupted: string | undefined;
  /** What the next commit holds, besides the session's own changes. */
  staged = nothingStaged();

  constructor(
    readonly services: Services,
    readonly lane: Lane,
    private readonly item: QueueItem<Job>,
    readonly cancellation: Cancellation,
    /** When the turn that this job overtook began, if there is one. */
    readonly turnRunningSince: number | undefined,
  ) {
    this.job = item.body;
    this.envelope = item.body.envelope;
    this.text = this.envelope.text;
    this.tools = services.tools;
  }

  get id(): string {
    return this.item.id;
  }

  get key(): string {
    return this.lane.name.slice(INBOX_PREFIX.length);
  }

  get origin(): Origin {
    return this.envelope.origin;
  }

  get account(): string {
    return accountOf(this.origin);
  }

  get kind(): Context["kind"] {
    return this.job.task?.kind ?? "chat";
  }

  get command(): Context["command"] {
    return this.job.command;
  }

  get attempt(): number {
    return this.job.attempts;
  }

  get signal(): AbortSignal {
    return this.cancellation.signal;
  }

  get inRoom(): boolean {
    return this.origin.chatType !== "direct";
  }

  get isOwner(): boolean {
    return isFromChat(this.job) && !this.envelope.senderKind && this.services.directory.isOwner(this.account);
  }

  /** Only the owner asked, and only the owner will read the answer. */
  get isPrivateToOwner(): boolean {
    const { task } = this.job;
    if (!task) return this.isOwner && !this.inRoom;
    if (task.kind !== "cron" && task.kind !== "heartbeat") return false;
    return task.to === undefined || this.services.directory.isOwner(task.to);
  }

  /** Where the job came from, or where background work was told to report. Undefined if that is nowhere. */
  get homeRoute(): Route | undefined {
    const { task, chore, botId } = this.job;
    if (!task) return chore ? undefined : originRoute(this.envelope, botId);
    const { directory, channels } = this.services;
    const recipient = task.deliver ? (task.to ?? directory.people.owner.accounts[0]) : undefined;
    if (!recipient) return undefined;
    const to = addressOf(directory, channels, recipient);
    return { to, botId: channels.get(to)?.adapter.botId };
  }

  /** Where an answer goes at this moment: home, unless a dock redirects it. */
  get answerRoute(): Route | undefined {
    const home = this.homeRoute;
    return home && followDock(this.services.directory, this.services.channels, home);
  }

  reply(text: string): void {
    this.sendHome({ text });
  }

  addPromptPart(name: string, text: string): void {
    this.promptParts.push(promptPart(name, text));
  }

  addTools(tools: ToolSet): void {
    this.tools = { ...this.tools, ...tools };
  }

  sendHome(reply: Reply): void {
    const route = this.homeRoute;
    if (route) this.staged.enqueue.push(outboxItem(route, reply));
  }

  /** Sends along `answerRoute`. If the job's preview stands there, the reply takes its place. */
  sendAnswer(reply: Reply): void {
    const route = this.answerRoute;
    if (!route) return;
    const { preview } = this.job;
    const fault = dockFault(this.services.directory, this.services.channels, route);
    const replaces = !fault && preview && outboxLane(preview) === outboxLane(route) ? preview.messageId : undefined;
    if (replaces) this.job = { ...this.job, preview: undefined };
    this.staged.enqueue.push(fault ? diverted(route, reply, fault) : outboxItem(route, reply, replaces));
  }

  /** A line from the gateway that belongs with the answer. */
  sendNotice(text: string): void {
    const route = this.answerRoute;
    const isDockUsable = route && !this.command && !dockFault(this.services.directory, this.services.channels, route);
    if (isDockUsable) this.staged.enqueue.push(outboxItem(route, { text, literal: true }));
    else this.sendHome({ text, literal: true });
  }

  discardStaged(): void {
    this.staged = nothingStaged();
  }

  /** The job as it now stands, to be stored in its place. */
  get updatedItem(): QueueItem<Job> {
    return { ...this.item, body: this.job };
  }

  /** Commits what is staged. The job stays in the inbox, as it now stands. */
  save(): Promise<Outcome> {
    this.staged.enqueue.push(this.updatedItem);
    return this.#commit();
  }

  /** Commits what is staged, and ends the job. */
  finish(): Promise<Outcome> {
    if (this.job.preview) this.staged.enqueue.push(removal(this.job.preview));
    const goesOn = this.staged.enqueue.some(({ id }) => id === this.id);
    if (!goesOn) this.staged.dequeue.push({ lane: this.item.lane, id: this.id });
    return this.#commit();
  }

  async #commit(): Promise<Outcome> {
    const change = this.staged;
    const own = this.session?.changes();
    change.sessions.push(...(own?.sessions ?? []));
    change.transcripts.push(...(own?.transcripts ?? []));
    this.discardStaged();
    const outcome = await this.lane.commit(change);
    if (outcome !== "committed") return outcome;
    const { rolloverListeners, log } = this.services;
    for (const rollover of this.session?.committed() ?? []) {
      for (const listener of rolloverListeners) {
        Promise.resolve(rollover)
          .then(listener)
          .catch((error: unknown) => log.error(`A rollover listener failed: ${messageOf(error)}`));
      }
    }
    return outcome;
  }
}
