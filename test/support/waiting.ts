import { vi } from "vitest";

/** Repeats `check` until it no longer throws. It gives up before the test's time-out, so that its error is shown. */
export const eventually = <Result>(check: () => Result | Promise<Result>) =>
  vi.waitFor(check, { timeout: 45_000, interval: 10 });

export const never = () => new Promise<never>(() => {});

export function deferred<Value = void>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => (resolve = settle));
  return { promise, resolve };
}
