import { HawserError } from "../base/errors.ts";
import { addressOf } from "../delivery/routes.ts";
import type { Services } from "./services.ts";
import { originAt, submit, SYSTEM_ORIGIN } from "./submit.ts";

export async function notify(
  services: Services,
  text: string,
  { to, key }: { to?: string; key?: string },
): Promise<void> {
  const { directory, channels, store } = services;
  if (typeof text !== "string" || !text.trim()) throw new HawserError("bad-input", "A system event needs some text.");
  if (key !== undefined && key !== directory.mainKey && !(await store.row(key)))
    throw new HawserError("not-found", `There is no session ${key}.`);
  const origin = to === undefined ? SYSTEM_ORIGIN : originAt(addressOf(directory, channels, to));
  if ((await submit(services, { origin, key, text, chore: { kind: "event" } })) === "full") {
    throw new HawserError("bad-input", "The event was not queued: too much is already waiting in that session.");
  }
}
