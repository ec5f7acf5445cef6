import type { SessionDetail, TranscriptLine, TranscriptPage } from "../../operator/session-detail.ts";
import { call, Refusal } from "./api.ts";
import { attempt, bubble, byId, element, followingEnd, update } from "./dom.ts";
import { count, shortKey, timeText } from "./wording.ts";

const NO_MESSAGES: TranscriptPage = { messages: [], next: null };

/** One session: its facts, its transcript and the way to reset it. */
export class SessionView {
  #session: SessionDetail | undefined;
  #transcript = NO_MESSAGES;
  #requests = 0;

  constructor(onReset: () => Promise<void>) {
    const dialog = byId<HTMLDialogElement>("confirm");
    byId("confirm-no").onclick = () => dialog.close();
    byId("reset").onclick = () => {
      const session = this.#session!;
      byId("confirm-title").textContent = `Reset ${shortKey(session)}?`;
      byId("confirm-yes").onclick = () => {
        dialog.close();
        attempt(() => call("reset", { key: session.key }).then(onReset));
      };
      dialog.showModal();
    };
  }

  async show(key: string): Promise<void> {
    const request = ++this.#requests;
    const session = await call("session", { key }).catch((error: unknown) => {
      if (error instanceof Refusal && error.code === "not-found") return undefined;
      throw error;
    });
    if (request !== this.#requests) return;
    const isSame = session?.sessionId === this.#session?.sessionId;
    this.#session = session;
    this.#transcript = joined(isSame ? this.#transcript : NO_MESSAGES, session?.transcript ?? NO_MESSAGES);
    byId("session-title").textContent = session ? shortKey(session) : "This session has been removed";
    byId("reset").hidden = !session;
    update(byId("facts"), session ? factsOf(session) : []);
    if (!isSame) byId("transcript").replaceChildren();
    followingEnd(byId("transcript"), () => this.#drawTranscript());
  }

  async #showEarlier(before: string): Promise<void> {
    const { key, sessionId } = this.#session!;
    const { messages, next } = await call("transcript", { key, sessionId, before });
    if (this.#session?.sessionId !== sessionId || this.#transcript.next !== before) return;
    this.#transcript = { messages: [...messages, ...this.#transcript.messages], next };
    const list = byId("transcript");
    const fromEnd = list.scrollHeight - list.scrollTop;
    this.#drawTranscript();
    list.scrollTop = list.scrollHeight - fromEnd;
  }

  #drawTranscript(): void {
    const { messages, next } = this.#transcript;
    const items = messages.map(bubbleOf);
    const onclick = (): void => attempt(() => this.#showEarlier(this.#transcript.next!));
    if (next) items.unshift(element("button", { id: "earlier", onclick }, "Show earlier messages"));
    if (this.#session && items.length === 0) items.push(bubble("note", "Nothing has been said in this session."));
    update(byId("transcript"), items);
  }
}

/** Keeps the earlier pages that were loaded, as long as the latest page follows on from them. */
function joined(shown: TranscriptPage, latest: TranscriptPage): TranscriptPage {
  const overlap = shown.messages.findIndex(({ id }) => id === latest.messages[0]?.id);
  return overlap < 0
    ? latest
    : { messages: [...shown.messages.slice(0, overlap), ...latest.messages], next: shown.next };
}

function bubbleOf({ role, timestamp, text }: TranscriptLine): HTMLElement {
  const about = element("small", {}, `${role} · ${timeText(timestamp)}`);
  return bubble(role === "summary" ? "note" : role, about, text);
}

function factsOf({ context, route, dock, nextReset }: SessionDetail): HTMLElement[] {
  const { model, used, window, estimated } = context;
  const fact = (name: string, ...value: (Node | string)[]): HTMLElement =>
    element("div", {}, element("dt", {}, name), element("dd", {}, ...value));
  return [
    fact(
      "Context",
      element("meter", { max: window, value: used, ariaLabel: "Context used" }),
      `${estimated ? "About " : ""}${count(used)} of ${count(window)} tokens (${Math.round((100 * used) / window)}%)`,
    ),
    fact("Model", model),
    fact("Next reset", nextReset ? `${timeText(nextReset.at)} (${nextReset.reason})` : "None"),
    fact("Route", route ?? "None"),
    fact("Dock", dock ?? "None"),
  ];
}
