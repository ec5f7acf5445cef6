import pLimit from "p-limit";
import { backoffMs } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { MenuCommand } from "../channel/adapter.ts";
import { type Connection, botLabel } from "../delivery/channels.ts";
import { isPassing } from "../delivery/show.ts";
import type { Needs } from "../services.ts";

// With the pauses between them, these take about a quarter of an hour.
const MAX_TRIES = 20;

/** Keeps one bot's native command menu the same as the gateway's list. */
export class MenuPublisher {
  readonly #oneAtATime = pLimit(1);
  #published: string | undefined;
  #cancelRetry: (() => void) | undefined;

  constructor(
    private readonly services: Needs<"clock" | "log" | "closing">,
    private readonly connection: Connection,
    private readonly currentMenu: () => Promise<MenuCommand[]>,
  ) {}

  publish(tries = 1): void {
    const { clock, log, closing } = this.services;
    this.#oneAtATime(() => this.#publishIfChanged()).catch((error: unknown) => {
      if (closing.aborted) return;
      if (tries === 1) log.warn(`${botLabel(this.connection)} did not take the command menu: ${messageOf(error)}`);
      this.#cancelRetry?.();
      if (isPassing(error) && tries < MAX_TRIES)
        this.#cancelRetry = clock.after(backoffMs(tries + 2), () => this.publish(tries + 1), true);
    });
  }

  async #publishIfChanged(): Promise<void> {
    const { adapter } = this.connection;
    if (!adapter.publishCommands || !this.connection.canSend) return;
    const menu = await this.currentMenu();
    const version = JSON.stringify(menu);
    if (this.services.closing.aborted || this.#published === version) return;
    await adapter.publishCommands(menu);
    this.#published = version;
  }
}
