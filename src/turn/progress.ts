import { SECOND } from "../base/clock.ts";
import { within } from "../base/deadline.ts";
import { cut } from "../base/text.ts";
import type { Adapter } from "../channel/adapter.ts";
import { SendError } from "../channel/send-error.ts";
import { outboxLane, removal, type Shown } from "../delivery/delivery.ts";
import { showChunk } from "../delivery/show.ts";
import { dockFault, type Route } from "../delivery/routes.ts";
import { layOut } from "../markup/lay-out.ts";
import type { Chunk } from "../markup/render.ts";
import type { Needs } from "../services.ts";
import type { Run } from "./run.ts";

// A quick answer needs neither a preview nor an indicator.
const FIRST_TICK = 700;
const DIRECT_PACE = 1.2 * SECOND;
const ROOM_PACE = 3 * SECOND;
// The terminal and the web chat have no rate limit.
const LOCAL_PACE = 80;
const TYPING_LASTS = 4 * SECOND;
// A draft fades after half a minute.
const DRAFT_LASTS = 12 * SECOND;
// How long a finished answer waits for a preview that is on its way.
const PATIENCE = SECOND;
// More than any platform's first chunk holds.
const PREVIEW_SOURCE_LENGTH = 16_000;

/** Shows that a slow turn is alive: a typing indicator, and then the answer so far, as a draft or by paced edits. */
export class Progress {
  /** Whether the answer's destination shows text as it is written. */
  readonly streams: boolean;
  #shownText = "";
  #laidOut: { text: string; adapter: Adapter; chunk: Chunk | undefined } | undefined;
  #typingUntil = 0;
  #previews = 0;
  #hasDrafts = true;
  #draftUntil = 0;
  #stopped = false;
  #isLeftBehind = false;
  #cancelTimer: () => void;
  #ticking: Promise<void> | undefined;
  #saving: Promise<unknown> | undefined;

  constructor(
    private readonly run: Run,
    private readonly services: Needs<"clock" | "store" | "lanes" | "secrets" | "directory" | "channels" | "replyHooks">,
    private readonly textSoFar: () => string,
  ) {
    const destination = this.#destination();
    // The web chat takes no previews: it reads the text from the running turn.
    this.streams = Boolean(destination?.streams || destination?.adapter.local);
    this.#cancelTimer = this.#tickAfter(destination?.adapter.local ? LOCAL_PACE : FIRST_TICK);
  }

  /** After this the job knows its preview. A cancelled turn does not wait for the platform. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancelTimer();
    if (!this.#ticking) return;
    const ended = this.run.cancellation.race(this.#ticking).catch(() => this.#saving);
    await within(this.services.clock, PATIENCE, ended, () => this.#leaveBehind());
  }

  /** An edit that is still on its way could overwrite the answer, so the answer gets a message of its own. */
  async #leaveBehind(): Promise<void> {
    this.#isLeftBehind = true;
    await this.#saving;
    const { preview } = this.run.job;
    if (preview && !this.run.cancellation.reason) await this.#save(undefined, preview);
  }

  #tickAfter(ms: number): () => void {
    return this.services.clock.after(ms, () => {
      const pace = this.#destination()?.adapter.local ? LOCAL_PACE : this.run.caller.inRoom ? ROOM_PACE : DIRECT_PACE;
      // A failed preview costs nothing: the answer itself goes through the outbox.
      this.#ticking = this.#tick()
        .then(
          () => pace,
          (error: unknown) => Math.max(2 * pace, (error instanceof SendError && error.retryAfterMs) || 0),
        )
        .then((wait) => {
          if (!this.#stopped) this.#cancelTimer = this.#tickAfter(wait);
        });
    });
  }

  async #tick(): Promise<void> {
    const { clock } = this.services;
    const destination = this.#destination();
    if (!destination) return;
    const { route, adapter, streams } = destination;
    const { preview } = this.run.job;
    if (preview && outboxLane(preview) !== outboxLane(route)) await this.#save(undefined, preview);
    const text = streams ? cut(this.textSoFar(), PREVIEW_SOURCE_LENGTH) : "";
    if (text.trim()) return this.#showText(text, route, adapter);
    // The whole room would see the indicator.
    if (route.to.isPrivate || clock.now() < this.#typingUntil) return;
    this.#typingUntil = clock.now() + TYPING_LASTS - DIRECT_PACE;
    // Not awaited, so that the answer never waits for it.
    adapter.typing?.(route.to).catch(() => {});
  }

  async #showText(text: string, route: Route, adapter: Adapter): Promise<void> {
    const { store, lanes } = this.services;
    const chunk = this.#firstChunkOf(text, adapter);
    const { preview } = this.run.job;
    if (!chunk || (preview && chunk.text === this.#shownText)) return;
    // A new preview must not overtake replies that are still waiting.
    if ((!preview && (await store.queue(outboxLane(route))).length > 0) || this.#stopped) return;
    if (!preview && this.#hasDrafts && adapter.draft) {
      this.#hasDrafts = await this.#showDraft(chunk, route, adapter);
      if (this.#hasDrafts) return;
    }
    if (this.#stopped) return;
    // The same nonce after a crash, so that a platform that drops repeats shows one preview.
    const messageId = await showChunk(
      adapter,
      route.to,
      { ...chunk, preview: true },
      `${this.run.assignment.item.id}p${this.#previews}`,
      preview?.messageId,
    );
    this.#shownText = chunk.text;
    if (preview) return;
    if (!messageId) return void (this.#stopped = true);
    const shown = { to: route.to, botId: route.botId, messageId };
    if (this.run.cancellation.reason || this.#isLeftBehind) await lanes.commit({ enqueue: [removal(shown)] });
    else await this.#save(shown);
  }

  /** The text stands still during a tool call, and once the answer is longer than a preview's source. */
  #firstChunkOf(text: string, adapter: Adapter): Chunk | undefined {
    if (this.#laidOut?.text !== text || this.#laidOut.adapter !== adapter) {
      const [chunk] = layOut(this.services.secrets.redactUnfinished(text), adapter.format, false);
      this.#laidOut = { text, adapter, chunk };
    }
    return this.#laidOut.chunk;
  }

  /** A draft is no message, so nothing is stored. False if the chat has no drafts. */
  async #showDraft({ text }: Chunk, { to }: Route, adapter: Adapter): Promise<boolean> {
    const now = this.services.clock.now();
    if (text === this.#shownText && now < this.#draftUntil) return true;
    const { id } = this.run.assignment.item;
    if (!(await adapter.draft!(to, id, { text, plain: false, nonce: id, preview: true }))) return false;
    this.#shownText = text;
    this.#draftUntil = now + DRAFT_LASTS;
    return true;
  }

  /** Stores the preview with the job, so that whatever ends the job also finishes or removes it. */
  async #save(preview: Shown | undefined, replaced?: Shown): Promise<void> {
    const { draft, assignment } = this.run;
    if (replaced) this.#previews++;
    draft.job = { ...draft.job, preview };
    await (this.#saving = assignment.lane.commit({
      enqueue: [draft.jobItem, ...(replaced ? [removal(replaced)] : [])],
    }));
  }

  #destination(): { route: Route; adapter: Adapter; streams: boolean } | undefined {
    const { directory, channels, replyHooks } = this.services;
    const route = this.run.replies.answerRoute;
    const connection = route && !dockFault(directory, channels, route) && channels.ready(route.to, route.botId);
    if (!connection) return undefined;
    const { adapter, policy } = connection;
    // A private answer, or that to a native command, may be one that cannot be edited.
    const canEdit = adapter.edit !== undefined && !route.to.replyHandle && !route.to.isPrivate;
    return {
      route,
      adapter,
      streams: policy.streams && replyHooks.allowsPreviews && canEdit,
    };
  }
}
