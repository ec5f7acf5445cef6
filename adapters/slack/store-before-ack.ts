import type { App } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { type ChannelHost, messageOf, within } from "../../src/channel/index.ts";

interface Event {
  type: string;
}

interface Handlers {
  store(event: Event): Promise<void>;
  /** For an event that failed to be stored after it was acknowledged. */
  apologise(event: Event): Promise<void>;
}

const OUR_EVENTS = /^(?:message|app_mention|channel_id_changed)$/;
// Slack waits three seconds. A host's global middleware that takes longer would get every event again.
const MIDDLEWARE_PATIENCE_MS = 2000;

/** Adds a listener that stores events, and holds back Bolt's acknowledgement, which would come before any listener runs. */
export function storeBeforeAck(app: App, { clock, log }: ChannelHost, handlers: Handlers): void {
  /** The events whose acknowledgement is held, each with the way to say that storing has begun. */
  const held = new WeakMap<Event, (begun: { storing: Promise<void> }) => void>();
  /** Events that were not stored. The host's listeners have had them, so a redelivery goes to the gateway alone. */
  const unstoredIds = new LRUCache<string, true>({ max: 10_000 });

  app.event(OUR_EVENTS, async ({ event }) => {
    const storing = handlers.store(event);
    const begin = held.get(event);
    begin?.({ storing });
    await storing.catch((error: unknown) => {
      log.error(`A Slack message was not stored: ${messageOf(error)}`);
      return begin ? undefined : handlers.apologise(event);
    });
  });

  const processEvent = app.processEvent.bind(app);
  app.processEvent = async (delivery) => {
    const { event, event_id: id } = delivery.body as { event?: Event; event_id: string };
    if (!event || !OUR_EVENTS.test(event.type)) return processEvent(delivery);
    if (unstoredIds.has(id)) return handlers.store(event).then(() => delivery.ack());

    const begun = new Promise<{ storing: Promise<void> }>((resolve) => held.set(event, resolve));
    const processed = processEvent({ ...delivery, ack: async () => {} });
    const keptByHost = Promise.allSettled([processed]).then(() => undefined);
    const ours = await within(clock, MIDDLEWARE_PATIENCE_MS, Promise.race([begun, keptByHost]), () => undefined);
    held.delete(event);
    // Bolt's receivers answer an error by leaving the event unacknowledged.
    await ours?.storing.catch((error: unknown) => {
      unstoredIds.set(id, true);
      throw error;
    });
    await delivery.ack();
    await processed;
  };
}
