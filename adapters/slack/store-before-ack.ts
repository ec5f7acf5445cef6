import type { App } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { type ChannelHost, messageOf } from "../../src/channel/index.ts";
import type { Filter } from "../shared/in-order.ts";

interface Event {
  type: string;
}

interface Handlers {
  store(event: Event): Promise<void>;
  /** For an event that the host's middleware passed on only after it had returned, and that then failed to be stored. */
  apologise(event: Event): Promise<void>;
}

const OUR_EVENTS = /^(?:message|app_mention|channel_id_changed|agent_session_stopped)$/;

/**
 * Adds a listener that stores events, and holds back Bolt's acknowledgement, which would come before any listener runs.
 * Returns a filter for missed messages: it runs the host's global middleware, which may keep one, but no listener.
 */
export function storeBeforeAck(app: App, { log }: ChannelHost, handlers: Handlers): Filter<Event> {
  /** The events whose acknowledgement is held, each with the way to say that storing has begun. */
  const held = new WeakMap<Event, (begun: { storing: Promise<void> }) => void>();
  /** By event id: how its storing went. Slack sends an event again after three seconds, and the host must get it once. */
  const outcomes = new LRUCache<string, Promise<void>>({ max: 10_000 });

  app.event(OUR_EVENTS, async ({ event }) => {
    const storing = handlers.store(event);
    const begin = held.get(event);
    begin?.({ storing });
    await storing.catch((error: unknown) => {
      log.error(`A Slack message was not stored: ${messageOf(error)}`);
      return begin ? undefined : handlers.apologise(event);
    });
  });

  /** Each is true once the host's middleware has passed it on. */
  const missed = new WeakMap<object, boolean>();
  let isLast = false;

  const processEvent = app.processEvent.bind(app);
  app.processEvent = async (delivery) => {
    const { event, event_id: id } = delivery.body as { event?: Event; event_id: string };
    if (!event || !OUR_EVENTS.test(event.type)) return processEvent(delivery);
    const earlier = id && outcomes.get(id);
    if (earlier) {
      const outcome = earlier.catch(() => handlers.store(event));
      outcomes.set(id, outcome);
      return outcome.then(() => delivery.ack());
    }

    const begun = new Promise<{ storing: Promise<void> }>((resolve) => held.set(event, resolve));
    const processed = processEvent({ ...delivery, ack: async () => {} });
    const keptByHost = Promise.allSettled([processed]).then(() => undefined);
    const outcome = Promise.race([begun, keptByHost]).then((ours) => {
      held.delete(event);
      return ours?.storing;
    });
    outcomes.set(id, outcome);
    // Bolt's receivers answer an error by leaving the event unacknowledged.
    await outcome;
    await delivery.ack();
    await processed;
  };

  return async (event) => {
    // Added only now, so that it comes after the middleware that the host added since connecting.
    if (!isLast) app.use(async ({ payload, next }) => (missed.has(payload) ? void missed.set(payload, true) : next()));
    isLast = true;
    missed.set(event, false);
    await processEvent({ body: { type: "event_callback", event }, ack: async () => {} });
    return missed.get(event)!;
  };
}
