import { createHash } from "node:crypto";
import type { Api } from "grammy";
import type { Address, Clock, Outgoing } from "../../src/channel/index.ts";
import { Budget, budgetsByChat } from "../shared/budget.ts";
import { inTime, retryAfterMs, toSendError } from "./requests.ts";
import { topicParameters } from "./topics.ts";

/** Answers that are still being written. They get half of each limit: 30 messages a second, and 20 a minute in a group. */
export class Previews {
  readonly #everywhere: Budget;
  readonly #inGroup: (chatId: string) => Budget;

  constructor(
    private readonly api: Api,
    clock: Clock,
  ) {
    this.#everywhere = new Budget(clock, 600, 5);
    this.#inGroup = budgetsByChat(clock, 7, 3);
  }

  /** Throws if this is a preview that must be skipped. An answer always goes, and leaves less for previews. */
  admit({ chatType, chatId = "" }: Address, { preview }: Outgoing): void {
    const budgets = chatType === "direct" ? [this.#everywhere] : [this.#everywhere, this.#inGroup(chatId)];
    if (preview) Budget.spend(...budgets);
    else for (const budget of budgets) budget.count();
  }

  /** False in a group, or if Telegram will not show it, as an older Bot API server would not. */
  async draft(to: Address, draftId: string, message: Outgoing): Promise<boolean> {
    if (to.chatType !== "direct") return false;
    this.admit(to, message);
    const draft = {
      chat_id: Number(to.chatId ?? to.peerId),
      message_thread_id: topicParameters(to.topicId).message_thread_id,
      // It must be a number, and not zero.
      draft_id: createHash("sha256").update(draftId).digest().readUIntBE(0, 3) + 1,
      text: message.text,
      parse_mode: "HTML",
      can_stop: true,
    } as const;
    try {
      return await inTime((limit) => this.api.raw.sendMessageDraft(draft, limit));
    } catch (error) {
      if (retryAfterMs(error)) throw toSendError(error);
      return false;
    }
  }
}
