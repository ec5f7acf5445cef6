import type { VNode } from "preact";
import type { HourOfUse } from "../../usage.ts";
import { clockTime, count, shortCount } from "../wording.ts";

interface Series {
  name: string;
  tone: "main" | "second" | "bad";
  valueOf(hour: HourOfUse): number;
}

const HEIGHT = 100;
const STEP = 10;

/** A bar for each hour, with the series stacked. */
export function Chart({ title, hours, series }: { title: string; hours: HourOfUse[]; series: Series[] }): VNode {
  const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
  const totals = hours.map((hour) => sum(series.map((each) => each.valueOf(hour))));
  const peak = Math.max(...totals);
  const about =
    peak > 0 ? `Most in one hour: ${count(peak)}, from ${clockTime(hours[totals.indexOf(peak)]!.at)}` : "None";

  const bar = (hour: HourOfUse, index: number): VNode => {
    let top = HEIGHT;
    return (
      <g>
        <title>{`${clockTime(hour.at)}: ${series.map((each) => `${count(each.valueOf(hour))} ${each.name}`).join(", ")}`}</title>
        <rect class="slot" x={index * STEP + 1} y={0} width={STEP - 2} height={HEIGHT} />
        {series.map((each) => {
          // The least amount still shows.
          const height = each.valueOf(hour) && Math.max(2, (0.96 * HEIGHT * each.valueOf(hour)) / peak);
          return <rect class={each.tone} x={index * STEP + 1} y={(top -= height)} width={STEP - 2} height={height} />;
        })}
      </g>
    );
  };

  return (
    <figure class="card chart">
      <figcaption>
        <h2>{title}</h2>
        <strong>{count(sum(totals))}</strong>
        <span class="legend">
          {series.map((each) => (
            <span>
              <i class={each.tone} />
              {count(sum(hours.map((hour) => each.valueOf(hour))))} {each.name}
            </span>
          ))}
        </span>
      </figcaption>
      <small>{peak > 0 ? `Peak: ${shortCount(peak)} an hour` : "None yet"}</small>
      <svg
        viewBox={`0 0 ${hours.length * STEP} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title}, by the hour. ${about}.`}
      >
        {hours.map(bar)}
      </svg>
      <div class="axis" aria-hidden="true">
        {hours
          .filter((_, index) => index % 6 === 0)
          .map(({ at }) => (
            <span>{clockTime(at)}</span>
          ))}
      </div>
    </figure>
  );
}
