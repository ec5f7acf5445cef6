import { type ChannelHost, messageOf } from "../../src/channel/index.ts";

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

/** A host's filter that throws costs only that message. A catch-up that tried it again would hold up all the rest. */
export async function wantsMissed<Event>(when: Filter<Event>, event: Event, { log }: ChannelHost): Promise<boolean> {
  try {
    return await when(event);
  } catch (error) {
    log.warn(`A missed message is left out, since your own code threw for it: ${messageOf(error)}`);
    return false;
  }
}
