// Times as each reader writes them.
import { largestUnits } from "../base/times.ts";
import type { Phrase } from "./phrase.ts";

export function time(at: number, timeZone: string | undefined): Phrase {
  return { in: (language) => language.timeFormat(timeZone).format(at) };
}

/** Its two largest units, such as `3h 5m`. */
export function duration(ms: number): Phrase {
  return {
    in: ({ locale }) =>
      largestUnits(ms)
        .map(([amount, unit]) =>
          new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: "narrow" }).format(amount),
        )
        .join(" "),
  };
}
