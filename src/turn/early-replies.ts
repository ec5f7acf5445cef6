import type { Cancellation } from "../base/cancellation.ts";
import { type CheckedReply, checkReply, fileIdOf } from "../replies/reply.ts";
import type { Run } from "./run.ts";

/** `turn.reply` for one try. Each reply is a step named after its content, so a later try does not send it again. */
export class EarlyReplies {
  /** Resolves once every reply so far is stored or has failed. The turn waits for it, since a tool may not. */
  stored: Promise<unknown> = Promise.resolve();
  readonly #timesSent = new Map<string, number>();

  constructor(
    private readonly run: Run,
    private readonly cancellation: Cancellation,
  ) {}

  send(reply: unknown): Promise<void> {
    const checked = checkReply(reply, "A reply");
    const sending = this.stored.then(() => this.#store(checked));
    this.stored = sending.catch(() => {});
    return sending;
  }

  async #store(reply: CheckedReply): Promise<void> {
    const { steps, replies } = this.run;
    this.cancellation.throwIfCancelled();
    const digest = fileIdOf(JSON.stringify(reply.parts));
    const times = (this.#timesSent.get(digest) ?? 0) + 1;
    this.#timesSent.set(digest, times);
    await steps.replyOnce(`hawser.reply ${digest} ${times}`, () => replies.readyToSend(reply));
  }
}
