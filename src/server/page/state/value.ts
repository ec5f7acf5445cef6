import { useLayoutEffect, useState } from "preact/hooks";

/** A value that is set outside the components, which draw again when it changes. */
export class Value<Type> {
  readonly #listeners = new Set<() => void>();

  constructor(public current: Type) {}

  set(value: Type): void {
    this.current = value;
    for (const listener of this.#listeners) listener();
  }

  /** Returns a function that removes the listener. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useValue<Type>(value: Value<Type>): Type {
  const [, setState] = useState(value.current);
  useLayoutEffect(() => value.listen(() => setState(value.current)), [value]);
  return value.current;
}
