import { readFileSync, writeFileSync } from "node:fs";
import { DAY, HOUR } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Needs } from "../services.ts";
import type { JobReport } from "../turn/commit.ts";

export interface HourOfUse {
  /** When the hour began. */
  at: number;
  turns: number;
  failed: number;
  inputTokens: number;
  outputTokens: number;
}

const KEPT_MS = 2 * DAY;

/** This gateway's turns and tokens, by the hour. They are counted in memory, and saved once an hour and at the close. */
export class Usage {
  #hours: HourOfUse[] | undefined;

  constructor(
    private readonly services: Needs<"clock" | "log">,
    private readonly file: string,
  ) {}

  /** Oldest first. An hour without a turn is left out. */
  get hours(): HourOfUse[] {
    return (this.#hours ??= this.#read());
  }

  readonly count = ({ isTurn, outcome, inputTokens, outputTokens }: JobReport): void => {
    if (!isTurn && inputTokens === 0) return;
    const hour = this.#presentHour();
    if (isTurn) hour.turns++;
    if (isTurn && outcome === "failed") hour.failed++;
    hour.inputTokens += inputTokens;
    hour.outputTokens += outputTokens;
  };

  save(): void {
    try {
      if (this.#hours?.length) writeFileSync(this.file, JSON.stringify(this.#hours), { mode: 0o600 });
    } catch (error) {
      this.services.log.warn(`The figures for the page's charts were not saved: ${messageOf(error)}`);
    }
  }

  #presentHour(): HourOfUse {
    const at = Math.floor(this.services.clock.now() / HOUR) * HOUR;
    const known = this.hours.findLast((hour) => hour.at === at);
    if (known) return known;
    this.save();
    const hour = { at, turns: 0, failed: 0, inputTokens: 0, outputTokens: 0 };
    this.#hours = [...this.hours.filter((earlier) => earlier.at > at - KEPT_MS), hour];
    return hour;
  }

  #read(): HourOfUse[] {
    try {
      return (JSON.parse(readFileSync(this.file, "utf8")) as HourOfUse[]).filter(({ at }) => at > 0);
    } catch {
      // There is no file before the first turn, and a damaged one costs only a chart.
      return [];
    }
  }
}
