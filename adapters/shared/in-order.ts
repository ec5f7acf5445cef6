/** A host's `when`. */
export type Filter<Event> = (event: Event) => boolean | Promise<boolean>;

/** Gives each sender's verdicts in the order of their events, so that a quick one overtakes no slow one. */
export function inOrder<Event>(when: Filter<Event> | undefined, senderOf: (event: Event) => unknown): Filter<Event> {
  if (!when) return () => true;
  const latest = new Map<unknown, Promise<unknown>>();
  return (event) => {
    const sender = senderOf(event);
    const verdict = when(event);
    const turn = Promise.allSettled([latest.get(sender), verdict]).then(() => {
      if (latest.get(sender) === turn) latest.delete(sender);
    });
    latest.set(sender, turn);
    return turn.then(() => verdict);
  };
}
