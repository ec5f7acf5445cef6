import { durationMs } from "../config/duration.ts";
import type { Config } from "../config/schema.ts";
import { lastSender, parsePeerKey, sessionKind } from "../identity/key-parts.ts";
import { personKey, resolveKey } from "../identity/keys.ts";
import { People } from "../identity/people.ts";
import type { Row } from "../sessions/row.ts";

export type CleanupAction = "retire-dm-scope" | "prune-stale" | "cap-overflow";

export interface CleanupStep {
  key: string;
  action: CleanupAction;
}

export interface CleanupOptions {
  now: number;
  /** Also retire peer-keyed DMs whose sender now routes to `main`. */
  fixDmScope?: boolean;
  /** Kept whatever their age. */
  activeKeys?: Iterable<string>;
}

/** What enforcing the config's maintenance limits would remove, whatever its `mode`. */
export function planCleanup(
  config: Config,
  rows: Readonly<Record<string, Row>>,
  options: CleanupOptions,
): CleanupStep[] {
  const planner = new CleanupPlanner(config, new People(config), options);
  for (const [key, row] of Object.entries(rows)) planner.consider(key, row);
  return planner.steps();
}

/** The row count at which a running gateway caps, so that it does so in batches. */
export function highWater(maxEntries: number): number {
  return maxEntries + (maxEntries < 50 ? 1 : Math.max(25, Math.ceil(maxEntries / 10)));
}

/** Takes rows one at a time, so that a large store can be planned between turns. */
export class CleanupPlanner {
  /** Rows that are never removed: rooms, threads, the main session and active ones. */
  kept = 0;
  readonly #removals: CleanupStep[] = [];
  readonly #synthetic: { key: string; updatedAt: number }[] = [];
  readonly #direct: { key: string; updatedAt: number }[] = [];
  readonly #active: Set<string>;
  readonly #staleBefore: number;

  constructor(
    private readonly config: Config,
    private readonly people: People,
    private readonly options: CleanupOptions,
  ) {
    this.#active = new Set(options.activeKeys);
    this.#staleBefore = options.now - durationMs(config.session.maintenance.pruneAfter);
  }

  consider(key: string, row: Row): void {
    const kind = sessionKind(key, row);
    if (kind === "group" || kind === "thread" || this.#active.has(key) || this.#isMain(key)) this.kept++;
    else if (this.options.fixDmScope && this.#routesToMain(key, row))
      this.#removals.push({ key, action: "retire-dm-scope" });
    else if (row.updatedAt < this.#staleBefore) this.#removals.push({ key, action: "prune-stale" });
    else (kind === "synthetic" ? this.#synthetic : this.#direct).push({ key, updatedAt: row.updatedAt ?? 0 });
  }

  /** Whether kept rows alone fill the cap, so that removing DMs could not meet it. */
  get sparesDirect(): boolean {
    return this.kept >= this.config.session.maintenance.maxEntries;
  }

  /** The same for any order of the rows, which differs between stores. */
  steps(): CleanupStep[] {
    this.#removals.sort(byKey);
    const excess =
      this.kept + this.#synthetic.length + this.#direct.length - this.config.session.maintenance.maxEntries;
    if (excess <= 0) return this.#removals;
    const oldestFirst = [this.#synthetic, this.sparesDirect ? [] : this.#direct].flatMap((rows) =>
      rows.sort((a, b) => a.updatedAt - b.updatedAt || byKey(a, b)),
    );
    return [
      ...this.#removals,
      ...oldestFirst.slice(0, excess).map(({ key }): CleanupStep => ({ key, action: "cap-overflow" })),
    ];
  }

  #isMain(key: string): boolean {
    return key === this.#sharedKey(key) || key === personKey(this.config, this.people.owner, agentOf(key));
  }

  #sharedKey(key: string): string {
    return `agent:${agentOf(key)}:${this.config.session.mainKey.toLowerCase()}`;
  }

  #routesToMain(key: string, row: Row): boolean {
    const parts = parsePeerKey(key);
    if (!parts) return false;
    const sender = lastSender(parts, row);
    if (!sender) return this.config.session.dmScope === "main";
    return resolveKey(this.config, this.people, sender, agentOf(key)) === this.#sharedKey(key);
  }
}

function byKey(a: { key: string }, b: { key: string }): number {
  return a.key < b.key ? -1 : 1;
}

function agentOf(key: string): string {
  return key.split(":", 2)[1] ?? "";
}
