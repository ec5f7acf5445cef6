import type { Needs } from "../services.ts";
import { botLabel } from "../delivery/channels.ts";

/** What keeps the gateway from storing or answering messages now, in words. It reads nothing from the store. */
export function currentFaults({ store, channels, secrets }: Needs<"store" | "channels" | "secrets">): string[] {
  const botFaults = channels.all
    .filter(({ state, isOverdue }) => state === "failed" || (state === "connecting" && isOverdue))
    .map((bot) => `${botLabel(bot)} is not connected: ${bot.error ?? "its platform does not answer"}`);
  return [store.fault ?? [], botFaults].flat().map((fault) => secrets.redact(fault));
}
