// The `turn` that an agent is given.
import { type GatewayTurn, RUN_MODEL_LOOP, SAY, type Turn } from "../agent/agent.ts";
import { withForwards } from "../context/quotes.ts";
import { thinkingOf } from "../sessions/row.ts";
import { NO_STATE } from "../state/schemas.ts";
import type { AgentTurn } from "./agent-turn.ts";
import type { Run } from "./run.ts";

/** Made only if an agent reads them. */
const LAZY = ["messages", "modelMessages", "signal"] as const;
const SOURCE = Symbol("source");

/** What one try at the turn provides. */
export type TurnSource = Pick<
  GatewayTurn,
  (typeof LAZY)[number] | "resumeId" | "knownMessages" | "tools" | "step" | "reply" | "spawn" | typeof RUN_MODEL_LOOP
>;

const ACCESSORS = LAZY.map((name) => {
  const accessor: PropertyDescriptor & ThisType<HostTurn> = {
    enumerable: true,
    configurable: true,
    get() {
      return this[SOURCE]()[name];
    },
    set(value: unknown) {
      Object.defineProperty(this, name, { value, writable: true });
    },
  };
  return { name, accessor };
});

/**
 * Every member is its own, so that `{ ...turn }` copies it. This is a class because V8 made the same object literal in its
 * old generation, where each one kept its whole run alive until a full collection.
 */
export class HostTurn implements GatewayTurn {
  declare messages: Turn["messages"];
  declare modelMessages: Turn["modelMessages"];
  declare signal: AbortSignal;
  text: string;
  system: string;
  kind: Turn["kind"];
  model: Turn["model"];
  thinking: Turn["thinking"];
  tools: Turn["tools"];
  attachments: Turn["attachments"];
  origin: Turn["origin"];
  session: Turn["session"];
  state: Turn["state"];
  attempt: number;
  streaming: boolean;
  resumeId: string | undefined;
  knownMessages: number;
  reportUsage: Turn["reportUsage"];
  step: Turn["step"];
  reply: Turn["reply"];
  spawn: Turn["spawn"];
  [SAY]: GatewayTurn[typeof SAY];
  [RUN_MODEL_LOOP]: GatewayTurn[typeof RUN_MODEL_LOOP];
  /** A function, so that logging a turn does not print the gateway. */
  [SOURCE]: () => TurnSource;

  constructor(run: Run, agentTurn: AgentTurn, source: TurnSource) {
    const { job, session } = run;
    this.text = withForwards(run.text, job.envelope);
    this.system = agentTurn.system;
    this.kind = job.task?.kind ?? "chat";
    this.model = agentTurn.model;
    this.thinking = thinkingOf(session.row);
    this.tools = source.tools;
    this.attachments = agentTurn.files.attachments();
    this.origin = job.envelope.origin;
    this.session = { key: session.key, id: session.id };
    this.state = run.state?.view ?? NO_STATE;
    this.attempt = job.attempts;
    this.streaming = agentTurn.progress?.streams ?? false;
    this.resumeId = source.resumeId;
    this.knownMessages = source.knownMessages;
    this.reportUsage = (usage) => run.spending.add(usage);
    this.step = (name, work) => source.step(name, work);
    this.reply = (reply) => source.reply(reply);
    this.spawn = (task, options) => source.spawn(task, options);
    this[SAY] = (phrase) => run.language.say(phrase);
    this[RUN_MODEL_LOOP] = (client) => source[RUN_MODEL_LOOP](client);
    this[SOURCE] = () => source;
    for (const { name, accessor } of ACCESSORS) Object.defineProperty(this, name, accessor);
  }
}
