import { isDeepStrictEqual } from "node:util";

export type Fields = Record<string, unknown>;

type Settle = (before: unknown, after: unknown, current: unknown) => unknown;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/**
 * Makes the change from `before` to `after` on `current`, which someone else may have changed too. Where both changed one
 * value, a list gets both sides' additions, and `settle` decides between any other two.
 */
export function merge(before: unknown, after: unknown, current: unknown, settle: Settle = bothSteps): unknown {
  if (isDeepStrictEqual(before, after)) return current;
  if (isDeepStrictEqual(before, current)) return after;
  if (isFields(after) && isFields(current)) return mergeFields(isFields(before) ? before : {}, after, current, settle);
  if (Array.isArray(after) && Array.isArray(current)) {
    const earlier: unknown[] = Array.isArray(before) ? before : [];
    return [...without(current, without(earlier, after)), ...without(after, earlier)];
  }
  return settle(before, after, current);
}

/** A number that two tools changed is taken for a count. */
function bothSteps(before: unknown, after: unknown, current: unknown): unknown {
  const areNumbers = typeof before === "number" && typeof after === "number" && typeof current === "number";
  return areNumbers ? current + (after - before) : after;
}

/** Whether the two sides changed different fields, so that neither could have built on what the other changed there. */
export function areApart(before: Fields, after: Fields, current: Fields): boolean {
  const isKept = (side: Fields, name: string): boolean => isDeepStrictEqual(own(before, name), own(side, name));
  return Object.keys({ ...before, ...after }).every((name) => isKept(after, name) || isKept(current, name));
}

/** Gives `target` the contents of `source`. Objects and lists stay the same ones, since a host may hold on to them. */
export function assignInPlace(target: Fields, source: Fields): void {
  for (const name of Object.keys(target)) if (!Object.hasOwn(source, name)) delete target[name];
  if (Array.isArray(target) && Array.isArray(source)) target.length = source.length;
  for (const [name, value] of Object.entries(source)) {
    const held = own(target, name);
    const areAlike = (isFields(held) && isFields(value)) || (Array.isArray(held) && Array.isArray(value));
    if (areAlike) assignInPlace(held as Fields, value as Fields);
    else setOwn(target, name, value);
  }
}

/** A key such as `__proto__` may come from what a person typed. */
export function setOwn(target: Fields, name: string, value: unknown): void {
  Object.defineProperty(target, name, { value, enumerable: true, writable: true, configurable: true });
}

function own(fields: Fields, name: string): unknown {
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}

function mergeFields(before: Fields, after: Fields, current: Fields, settle: Settle): Fields {
  const merged = Object.keys({ ...current, ...after }).map((name): [string, unknown] => [
    name,
    merge(own(before, name), own(after, name), own(current, name), settle),
  ]);
  return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
}

/** Each of `unwanted` takes away one equal item. */
function without(items: readonly unknown[], unwanted: readonly unknown[]): unknown[] {
  const counts = new Map<string, number>();
  for (const json of unwanted.map((item) => JSON.stringify(item))) counts.set(json, (counts.get(json) ?? 0) + 1);
  return items.filter((item) => {
    const json = JSON.stringify(item);
    const left = counts.get(json) ?? 0;
    counts.set(json, left - 1);
    return left <= 0;
  });
}
