import type { ChatLine } from "../protocol.ts";
import { isLocked, post, readLines } from "./api.ts";
import { attempt, bubble, byId, element, followingEnd, update } from "./dom.ts";

type Said = [id: string, message: { from: "user" | "assistant"; text: string; fileUrl?: string }];

const SAVED = "hawser.chat";
const MAX_MESSAGES = 200;
const RETRY_MS = 2000;

/** The web channel. What this tab has shown is kept for a reload; the transcript has the whole history. */
export class WebChat {
  readonly #messages = new Map(JSON.parse(sessionStorage.getItem(SAVED) ?? "[]") as Said[]);
  readonly #draft = byId<HTMLTextAreaElement>("draft");
  #viewer: string | undefined;
  /** Sent again under the same id, in case it was stored after all. */
  #unsent: { id: string; text: string } | undefined;

  constructor(private readonly onDone: () => void) {
    const form = byId<HTMLFormElement>("composer");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(() => this.#send());
    });
    this.#draft.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    addEventListener("pagehide", () => {
      const messages = [...this.#messages].filter(([, { fileUrl }]) => !fileUrl);
      sessionStorage.setItem(SAVED, JSON.stringify(messages));
    });
    this.#draw();
  }

  async stayAttached(): Promise<void> {
    while (!isLocked()) {
      await post("/chat/web/attach", {})
        .then((response) => readLines<ChatLine>(response, (line) => this.#take(line)))
        .catch(() => {});
      this.#viewer = undefined;
      byId("chat-state").textContent = "Not connected";
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  #take(line: ChatLine): void {
    byId("chat-state").textContent = line.type === "typing" ? "Typing…" : "Connected";
    if (line.type === "attached") this.#viewer = line.viewer;
    else if (line.type === "done") this.onDone();
    else if (line.type === "message") this.#messages.set(line.id, { from: "assistant", text: line.text });
    else if (line.type === "remove") this.#messages.delete(line.id);
    else if (line.type === "file") {
      const fileUrl = URL.createObjectURL(new Blob([line.text], { type: "application/octet-stream" }));
      this.#messages.set(fileUrl, { from: "assistant", text: line.name, fileUrl });
    }
    this.#draw();
  }

  async #send(): Promise<void> {
    const text = this.#draft.value;
    if (!text.trim()) return;
    if (!this.#viewer) throw new Error("The chat is not connected, so that was not sent.");
    const id = this.#unsent?.text === text ? this.#unsent.id : crypto.randomUUID();
    this.#unsent = undefined;
    this.#draft.value = "";
    this.#messages.set(id, { from: "user", text });
    this.#draw();
    byId("chat-log").lastElementChild?.scrollIntoView({ block: "end" });
    try {
      await post("/chat/web/say", { viewer: this.#viewer, id, text });
    } catch (error) {
      this.#unsent = { id, text };
      this.#draft.value = text + this.#draft.value;
      this.#messages.delete(id);
      this.#draw();
      throw error;
    }
  }

  #draw(): void {
    for (const id of [...this.#messages.keys()].slice(0, -MAX_MESSAGES)) this.#messages.delete(id);
    const bubbles = [...this.#messages.values()].map(({ from, text, fileUrl }) =>
      bubble(from, fileUrl ? element("a", { href: fileUrl, download: text }, text) : text),
    );
    byId("chat-hint").hidden = bubbles.length > 0;
    followingEnd(byId("chat-log"), () => update(byId("chat-log"), bubbles));
  }
}
