import type { SessionSummary } from "../../operator/listing.ts";
import { call } from "./api.ts";
import { attempt, byId, element, update } from "./dom.ts";
import { ago, count, shortKey } from "./wording.ts";

const PAGE_SIZE = 25;
const TYPING_PAUSE_MS = 200;

/** The sessions, newest first, a page at a time. */
export class SessionList {
  /** At first, the newest. */
  selected: string | undefined;
  readonly #search = byId<HTMLInputElement>("search");
  #offset = 0;
  #requests = 0;
  #shown: SessionSummary[] = [];

  constructor(private readonly onOpen: () => void) {
    let pause: number | undefined;
    this.#search.addEventListener("input", () => {
      clearTimeout(pause);
      pause = window.setTimeout(() => this.#goTo(0), TYPING_PAUSE_MS);
    });
    for (const [id, step] of Object.entries({ newer: -PAGE_SIZE, older: PAGE_SIZE }))
      byId(id).addEventListener("click", () => byId(id).ariaDisabled === "true" || this.#goTo(this.#offset + step));
  }

  async refresh(): Promise<void> {
    const request = ++this.#requests;
    const offset = this.#offset;
    const search = this.#search.value;
    const { sessions, totalCount, hasMore } = await call("sessions", { search, offset, limit: PAGE_SIZE });
    if (request !== this.#requests) return;
    if (sessions.length === 0 && offset > 0) return this.#goTo(0);
    this.#shown = sessions;
    this.selected ??= sessions[0]?.key;
    const range = `${count(offset + 1)}–${count(offset + sessions.length)} of ${count(totalCount)}`;
    const summary = totalCount > 0 ? range : search ? "No match" : "None yet";
    if (byId("range").textContent !== summary) byId("range").textContent = summary;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    byId("newer").ariaDisabled = String(offset === 0);
    byId("older").ariaDisabled = String(!hasMore);
    this.#draw();
  }

  #goTo(offset: number): void {
    this.#offset = Math.max(0, offset);
    attempt(() => this.refresh().then(() => byId("sessions").scrollTo(0, 0)));
  }

  #open(key: string): void {
    this.selected = key;
    this.#draw();
    this.onOpen();
  }

  #draw(): void {
    update(
      byId("sessions"),
      this.#shown.map((session) => element("li", {}, this.#button(session))),
    );
  }

  #button(session: SessionSummary): HTMLElement {
    const { key, label, name, kind, lastChannel, ageMs, totalTokens, contextTokens } = session;
    return element(
      "button",
      { id: `open ${key}`, title: key, ariaCurrent: String(key === this.selected), onclick: () => this.#open(key) },
      element("span", {}, shortKey(session)),
      element("small", {}, ago(ageMs)),
      element("small", {}, [label, name, lastChannel ?? kind].filter(Boolean).join(" · ")),
      totalTokens && contextTokens
        ? element("meter", { max: contextTokens, value: totalTokens, ariaHidden: "true" })
        : "",
    );
  }
}
