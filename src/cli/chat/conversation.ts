import pLimit from "p-limit";
import { HawserError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import type { GatewayClient } from "../../server/client.ts";
import type { ChatLine } from "../../server/protocol.ts";

/** This terminal's attachment to a gateway. */
export class Conversation {
  /** Resolves when the gateway ends it or `leave` is called. */
  readonly ended: Promise<void>;
  readonly #viewer: Promise<string>;
  readonly #unanswered = new Map<string, () => void>();
  readonly #left = new AbortController();
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly client: GatewayClient,
    show: (line: ChatLine) => void,
  ) {
    let onAttached!: (viewer: string) => void;
    const attached = new Promise<string>((resolve) => (onAttached = resolve));
    const listen = async (): Promise<void> => {
      for await (const line of await client.lines<ChatLine>("/chat/terminal/attach", {}, this.#left.signal)) {
        show(line);
        if (line.type === "attached") onAttached(line.viewer);
        if (line.type === "done" && line.id) this.#unanswered.get(line.id)?.();
      }
    };
    this.ended = listen();
    this.#viewer = attached;
  }

  get isWaiting(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Resolves when the gateway knows that this terminal is open. */
  async attached(): Promise<void> {
    await this.whileOpen(this.#viewer);
  }

  /** Resolves once the message is fully answered. Messages are stored in the order of the calls. */
  async say(text: string): Promise<void> {
    const id = newId();
    const answered = new Promise<void>((resolve) => this.#unanswered.set(id, resolve));
    const post = async (): Promise<unknown> =>
      this.client.post("/chat/terminal/say", { viewer: await this.#viewer, id, text });
    await this.whileOpen(this.#oneAtATime(post).then(() => answered)).finally(() => this.#unanswered.delete(id));
  }

  /** Waits for `work`, but throws if the gateway goes first. */
  whileOpen<Result>(work: Promise<Result>): Promise<Result> {
    const stopped = (): never => {
      throw new HawserError("closed", "The gateway has stopped.");
    };
    return Promise.race([work, this.ended.then(stopped)]);
  }

  leave(): void {
    this.#left.abort();
  }
}
