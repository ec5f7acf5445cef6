import type { ToolSourceStatus } from "../agent/tool-source.ts";
import { HOUR, MINUTE, SECOND, systemClock } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { HawserError, messageOf } from "../base/errors.ts";
import { botOfLane, OUTBOX_PREFIX } from "../delivery/delivery.ts";
import type { Failure } from "../delivery/failures.ts";
import { INBOX_PREFIX, type Job, needsBot } from "../inbox/job.ts";
import type { Needs } from "../services.ts";
import { inBatches } from "./batches.ts";
import { type Bot, botsOf } from "./bots.ts";
import { keysWithLostLists, lostListsFault } from "../store/lost-lists.ts";
import { currentFaults } from "./health.ts";
import { listSessions, type SessionSummary } from "./listing.ts";
import { stuckReplies } from "./stuck-replies.ts";

export interface ChannelStatus extends Pick<Bot, "state" | "error"> {
  channel: string;
  accountId: string;
  dmPolicy: string;
  groupPolicy: string;
}

/** Work that resumes only when its own bot connects. */
export interface Stranded {
  channel: string;
  accountId: string;
  botId: string | null;
  messages: number;
  replies: number;
}

export interface Status {
  /** Why a bot, its sends or the store are failing now. Empty when all is well. */
  faults: string[];
  agentId: string;
  path: string;
  model: string;
  channels: ChannelStatus[];
  /** Empty unless the gateway runs. */
  mcpServers: ToolSourceStatus[];
  sessionCount: number;
  activeLastHour: number;
  recent: SessionSummary[];
  /** In the inbox and the outbox, for any bot. */
  queued: { messages: number; replies: number };
  stranded: Stranded[];
  pendingPairings: number;
  /** Latest first. */
  failures: Failure[];
}

type StatusNeeds = Needs<
  | "config"
  | "store"
  | "clock"
  | "channels"
  | "secrets"
  | "models"
  | "pairingRequests"
  | "failures"
  | "toolSource"
  | "directory"
>;

const FAILING_STORE_WAIT_MS = 5 * SECOND;

export async function readStatus(services: StatusNeeds): Promise<Status> {
  if (!services.store.fault) return gatherStatus(services);
  // A failing store may not answer reads either, and the operator must still learn the cause.
  const giveUp = (cause: unknown): never => {
    throw new HawserError("store-failed", currentFaults(services).join("\n") || messageOf(cause));
  };
  return within(systemClock, FAILING_STORE_WAIT_MS, gatherStatus(services).catch(giveUp), () =>
    giveUp("The store is slow to answer. Try again."),
  );
}

async function gatherStatus(services: StatusNeeds): Promise<Status> {
  const { config, store, models, pairingRequests, failures } = services;
  const all = await listSessions(services, { limit: 5 });
  const active = await listSessions(services, { activeMinutes: HOUR / MINUTE, limit: 1 });
  return {
    faults: [
      currentFaults(services),
      lostListsFault(keysWithLostLists(store)) ?? [],
      await stuckReplies(services),
    ].flat(),
    agentId: config.agentId,
    path: store.location,
    model: models.primary.ref,
    channels: botsOf(services).map(({ policy: { channel, accountId, dmPolicy, groupPolicy }, state, error }) => ({
      channel,
      accountId,
      state,
      error,
      dmPolicy,
      groupPolicy,
    })),
    mcpServers: services.toolSource?.status() ?? [],
    sessionCount: all.totalCount,
    activeLastHour: active.totalCount,
    recent: all.sessions,
    ...(await queuedWork(services)),
    pendingPairings: pairingRequests.pending().length,
    failures: failures.latestFirst(),
  };
}

async function queuedWork({
  store,
  channels,
}: Needs<"store" | "channels">): Promise<Pick<Status, "queued" | "stranded">> {
  const queued = { messages: 0, replies: 0 };
  const stranded = new Map<string, Stranded>();
  const note = (what: keyof typeof queued, bot?: { channel: string; accountId: string }, botId?: string): void => {
    queued[what]++;
    if (!bot || channels.ready(bot, botId)) return;
    const { channel, accountId } = bot;
    const id = `${channel}:${accountId}:${botId ?? ""}`;
    if (!stranded.has(id)) stranded.set(id, { channel, accountId, botId: botId || null, messages: 0, replies: 0 });
    stranded.get(id)![what]++;
  };
  await inBatches(await store.lanes(), async (lane) => {
    const sender = lane.startsWith(OUTBOX_PREFIX) && botOfLane(lane);
    if (!sender && !lane.startsWith(INBOX_PREFIX)) return;
    for (const item of await store.queue(lane)) {
      const job = item.body as Job;
      if (sender) note("replies", sender, sender.botId);
      else note("messages", needsBot(job) ? job.envelope.origin : undefined, job.botId);
    }
  });
  return { queued, stranded: [...stranded.values()] };
}
