// One run's copy of the host's state. Nothing is read, checked or stored unless the host's code asks for it.
import { isDeepStrictEqual } from "node:util";
import { asJson } from "../base/json.ts";
import { SYSTEM_CHANNEL } from "../identity/keys.ts";
import { OWNERS_TERMINAL } from "../identity/links.ts";
import { borrowsSession } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import type { RecordChange } from "../store/port.ts";
import { reportsToOthers } from "../turn/request.ts";
import type { Run } from "../turn/run.ts";
import { areApart, assignInPlace, type Fields, merge } from "./merge.ts";
import { holderOf, isPersonHolder, personStatesIn } from "./person-states.ts";
import {
  noSchema,
  readState,
  type Scope,
  type State,
  type StateSchema,
  type StateSchemas,
  storableState,
} from "./schemas.ts";

export type StateNeeds = Needs<"store" | "directory" | "config">;

/** What a tool or a step did to the state. It is stored with its result, since it will not run again. */
export interface StateChange {
  scope: Scope;
  holder: string;
  before: Fields;
  after: Fields;
}

interface Copy {
  /** The session's id, or the person's holder. Empty where the state is nobody's, and is not stored. */
  holder: string;
  /** Tells whether the stored state has changed since it was read. */
  version: unknown;
  /** As it was read, in JSON. */
  read: Fields;
  /** As it was when a tool or a step last began or ended, in JSON. */
  marked: Fields;
  value: Fields;
}

export class RunState {
  /** What the host's code is given. */
  readonly view: State;
  readonly #copies: Partial<Record<Scope, Copy>> = {};
  #stepsRunning = 0;
  #checked: [Scope, Fields][] = [];

  constructor(
    private readonly run: Run,
    private readonly services: StateNeeds,
    private readonly schemas: StateSchemas,
  ) {
    const accessor = (scope: Scope): PropertyDescriptor => ({
      enumerable: schemas[scope] !== undefined,
      get: () => this.#copy(scope).value,
      set: (value: Fields) => void (this.#copy(scope).value = value),
    });
    this.view = Object.defineProperties({} as State, { session: accessor("session"), person: accessor("person") });
  }

  /** Runs a tool or a step, and then tells `onEnd` what has changed since one last began or ended. */
  async during<Result>(
    work: () => Result | PromiseLike<Result>,
    onEnd: (changes: StateChange[]) => void,
  ): Promise<Result> {
    if (this.#stepsRunning++ === 0) this.#mark();
    try {
      return await work();
    } finally {
      this.#stepsRunning--;
      onEnd(this.#mark());
    }
  }

  #mark(): StateChange[] {
    return this.#entries().flatMap(([scope, copy]) => {
      const { holder, marked: before } = copy;
      const after = (copy.marked = asJson(copy.value));
      return isDeepStrictEqual(before, after) ? [] : { scope, holder, before, after };
    });
  }

  /** Makes a change from an earlier attempt again. */
  redo({ scope, holder, before, after }: StateChange): void {
    if (!this.schemas[scope]) return;
    const copy = this.#copy(scope);
    // An account that has left its person takes nothing along.
    if (isPersonHolder(holder) && !isPersonHolder(copy.holder)) return;
    const merged = merge(before, after, asJson(copy.value)) as Fields;
    // The schema brings back what JSON lacks, such as a date. If it does not fit now, a later change may mend it.
    const value = this.#fits(scope, merged) ? readState(this.#schema(scope), scope, merged) : structuredClone(merged);
    assignInPlace(copy.value, value);
  }

  /** Throws if a changed state cannot be stored. */
  check(): void {
    this.#checked = this.#entries()
      .filter(([, { holder, read, value }]) => holder && JSON.stringify(read) !== JSON.stringify(value))
      .map(([scope, { value }]) => [scope, storableState(this.#schema(scope), scope, value)]);
  }

  /** Puts what `check` found into the run's commit. That conflicts, and the job runs again, if it built on stale state. */
  keep(): void {
    const { session, draft } = this.run;
    for (const [scope, value] of this.#checked) {
      const copy = this.#copies[scope]!;
      if (scope === "person") draft.changes.records.push(this.#personChange(copy, value));
      else if (copy.holder === session.id) session.setState(value, copy.version as string | undefined);
    }
  }

  #personChange({ holder, version, read }: Copy, value: Fields): RecordChange {
    const states = personStatesIn(this.services.store);
    // No record ever equals this, so the job runs again under the sender's new links.
    if (holder !== this.#holder("person")) return { ...states.set(holder, null), expect: "moved" };
    const stored = states.get(holder);
    if (stored && stored !== version) {
      const current = asJson(this.#joined(stored));
      if (areApart(read, value, current)) {
        const merged = merge(read, value, current);
        if (this.#fits("person", merged)) return states.swap(holder, [merged as Fields]);
      }
    }
    return { ...states.set(holder, [value]), expect: version ?? null };
  }

  #fits(scope: Scope, value: unknown): boolean {
    try {
      return Boolean(storableState(this.#schema(scope), scope, value));
    } catch {
      return false;
    }
  }

  #copy(scope: Scope): Copy {
    const known = this.#copies[scope];
    // A reset begins a new session's state, even in the middle of a run.
    if (known && (scope === "person" || known.holder === this.#holder(scope))) return known;
    const holder = this.#holder(scope);
    const { row } = this.run.session;
    const stored = holder && scope === "person" ? personStatesIn(this.services.store).get(holder) : undefined;
    const value = stored
      ? this.#joined(stored)
      : readState(this.#schema(scope), scope, (holder && scope === "session" && row.state) || {});
    const read = asJson(value);
    return (this.#copies[scope] = {
      holder,
      version: scope === "session" ? row.stateId : stored,
      read,
      marked: read,
      value,
    });
  }

  /** Accounts that were linked bring a state each. The first one wins where the two cannot both be kept. */
  #joined(states: Fields[]): Fields {
    const read = (stored: Fields): Fields => readState(this.#schema("person"), "person", stored);
    if (states.length === 1) return read(states[0]!);
    const blank = asJson(read({}));
    const join = (all: Fields, next: Fields): Fields => merge(blank, all, next, (_, first) => first) as Fields;
    return read(states.map((each) => asJson(read(each))).reduce(join));
  }

  #holder(scope: Scope): string {
    const { run, services } = this;
    const { envelope, task } = run.job;
    // Others will read this turn's answer, so it gets nothing of the session that it borrows.
    if (reportsToOthers(run, services)) return "";
    if (scope === "session") return run.session.id;
    const isPerson = task ? task.kind === "ask" && envelope.origin.peerId !== SYSTEM_CHANNEL : !envelope.senderKind;
    if (isPerson) return holderOf(services.directory.people, run.caller.account);
    return borrowsSession(task) ? holderOf(services.directory.people, OWNERS_TERMINAL) : "";
  }

  #schema(scope: Scope): StateSchema {
    return this.schemas[scope] ?? noSchema(scope);
  }

  #entries(): [Scope, Copy][] {
    return Object.entries(this.#copies) as [Scope, Copy][];
  }
}
