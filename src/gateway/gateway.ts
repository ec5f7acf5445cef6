import type { z } from "zod";
import type { Forgotten } from "../actions/forget.ts";
import type { AskOptions, Recipient, SendOptions } from "../actions/send.ts";
import type { Agent } from "../agent/agent.ts";
import type { Tools } from "../agent/tools.ts";
import type { Clock } from "../base/clock.ts";
import type { Logger } from "../base/log.ts";
import type { Adapter } from "../channel/adapter.ts";
import type { CommandOptions } from "../commands/host-command.ts";
import type { ConfigInput, CronJobConfig } from "../config/schema.ts";
import type { FailureError } from "../delivery/failures.ts";
import type { Input } from "../operator/inputs.ts";
import type { SessionList } from "../operator/listing.ts";
import type { DeleteResult, ResetResult } from "../operator/session-changes.ts";
import type { SessionDetail } from "../operator/session-detail.ts";
import type { Reply } from "../replies/reply.ts";
import type { ReplyHook, ReplyHookOptions } from "../replies/reply-hooks.ts";
import type { Rollover } from "../sessions/rollover.ts";
import type { AnyState, State, StateSchemas } from "../state/schemas.ts";
import type { Store } from "../store/port.ts";
import type { Context, Middleware } from "../turn/context.ts";
import type { ConnectResult } from "./connections.ts";

export interface GatewayOptions<S extends AnyState = State> {
  /** Without it, the built-in agent runs the config's models. */
  agent?: Agent<S>;
  /** The same keys as the config file. Its `channels` give policies only: connect the adapters yourself. */
  config?: ConfigInput;
  /** Tools in the AI SDK's shape, for the built-in agent and as `turn.tools`. */
  tools?: Tools<S>;
  /** zod schemas for `ctx.state.session` and `ctx.state.person`. Each must accept `{}`. */
  state?: StateSchemas<S>;
  /** Default `./.hawser`. */
  stateDir?: string;
  /** Default: PostgreSQL if `config.store.url` is set, else files in `stateDir`. */
  store?: Store;
  /** `false` leaves out the local API, by which the CLI and the page reach this gateway. */
  api?: boolean;
  logger?: Logger;
  clock?: Clock;
}

export interface NotifyOptions {
  /** Whose session, as `channel:id`. Default: the main session. */
  to?: string;
  /** The session's key, in place of `to`. */
  key?: string;
}

/** What `hawser sessions` does, by the same code. A key may leave off `agent:<agentId>:`. */
export interface Sessions {
  list(query?: Omit<Input<"sessions">, "share">): Promise<SessionList>;
  get(key: string): Promise<SessionDetail>;
  reset(key: string): Promise<ResetResult>;
  delete(key: string): Promise<DeleteResult>;
}

export interface Gateway<S extends AnyState = State> {
  /** Rejects if the state or the local API cannot be opened. Nothing needs to wait for it. */
  readonly ready: Promise<void>;
  /** Resolves with the result of the first login, and never rejects. A bot that fails is logged and tried again. */
  connect(adapter: Adapter): Promise<ConnectResult>;
  /** Adds a step between the session resolver and the commands. */
  use(middleware: Middleware<Context<S>>): Gateway<S>;
  command<Args extends z.ZodObject | undefined = undefined>(
    name: string,
    command: CommandOptions<Args, S> | CommandOptions<undefined, S>["run"],
  ): Gateway<S>;
  /** Returns a function that unsubscribes. */
  onRollover(listener: (rollover: Rollover) => unknown): () => void;
  /** Hears of every turn, command and send that fails for good. Returns a function that unsubscribes. */
  onError(listener: (failure: FailureError) => unknown): () => void;
  /** Sees every reply just before it is sent, commands' included, and may change it. Returns a function that removes it. */
  onReply(hook: ReplyHook, options?: ReplyHookOptions): () => void;
  /** Delivers a reply, now or later, following a dock. Resolves once it is stored. */
  send(to: Recipient, reply: Reply, options?: SendOptions): Promise<{ id: string }>;
  /** Runs a turn in their session, now or later, and delivers the answer. Resolves once it is stored. */
  ask(to: Recipient, prompt: string, options?: AskOptions): Promise<{ id: string }>;
  /** Whether it was still waiting for its time. */
  cancel(id: string): Promise<boolean>;
  readonly sessions: Sessions;
  /** Erases the DM sessions, files, state, links and schedule of the person who has this account, as `channel:id`. */
  forget(account: string): Promise<Forgotten>;
  /** Queues a system event, to be put before the session's next prompt. Resolves once it is stored. */
  notify(text: string, options?: NotifyOptions): Promise<void>;
  /** Adds a job like those in `config.cron.jobs`. */
  cron(job: CronJobConfig): Gateway<S>;
  /** The webhook endpoints as a fetch handler, to mount under `/hooks` in a server of your own. */
  readonly hooks: (request: Request) => Promise<Response>;
  /** A one-time link to the operator's page. */
  pageLink(): Promise<string>;
  /** Resolves when no message is being answered and no reply is being sent. */
  idle(): Promise<void>;
  /** Finishes what it can within `drainMs` (default 8,000). The rest resumes at the next start. */
  close(options?: { drainMs?: number }): Promise<void>;
}
