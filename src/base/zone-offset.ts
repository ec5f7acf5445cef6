import { LRUCache } from "lru-cache";
import { Info } from "luxon";
import { DAY } from "./clock.ts";

// Asking a time zone for one offset costs as much as a whole turn, and a history has hundreds of times.
const offsetsAtMidnight = new LRUCache<string, number>({ maxSize: 10_000, sizeCalculation: () => 1 });

/** How many minutes the zone is ahead of UTC at `time`. Without a zone, the system's. */
export function zoneOffset(time: number, zone: string | undefined): number {
  const day = Math.floor(time / DAY);
  const offset = offsetAtMidnight(day, zone);
  // No zone changes its offset twice in a day.
  return offset === offsetAtMidnight(day + 1, zone) ? offset : Info.normalizeZone(zone).offset(time);
}

function offsetAtMidnight(day: number, zone: string | undefined): number {
  const key = `${day} ${zone}`;
  let offset = offsetsAtMidnight.get(key);
  if (offset === undefined) offsetsAtMidnight.set(key, (offset = Info.normalizeZone(zone).offset(day * DAY)));
  return offset;
}
