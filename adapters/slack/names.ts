import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import type { People } from "./incoming.ts";
import { sendErrorOf } from "./web.ts";

/** Most events carry only a user's id. Names are fetched in the background, for the messages that follow. */
export class Names implements People {
  readonly #names = new LRUCache<string, string>({ max: 10_000 });

  constructor(
    private readonly client: webApi.WebClient,
    readonly botId: string,
  ) {}

  nameOf(userId: string): string | undefined {
    return this.#names.get(userId) || undefined;
  }

  learn(userId: string): void {
    if (this.#names.has(userId)) return;
    this.#names.set(userId, "");
    this.client.users.info({ user: userId }).then(
      ({ user }) => this.#names.set(userId, user?.profile?.display_name || user?.real_name || user?.name || ""),
      (error: unknown) => sendErrorOf(error).kind === "passing" && this.#names.delete(userId),
    );
  }
}
