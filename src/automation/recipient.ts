import { LOCAL_CHANNELS } from "../config/account.ts";
import { addressOf, followDock } from "../delivery/routes.ts";
import type { RecordChange } from "../store/port.ts";
import type { Needs } from "../services.ts";
import type { Work } from "../inbox/submit.ts";

/** A failure to record if the work's answer has no channel to leave by. The outbox would hold it without a word. */
export function undeliverable(
  { directory, channels, failures }: Needs<"directory" | "channels" | "failures">,
  work: Work,
): RecordChange[] {
  const recipient = "task" in work && work.task.deliver && (work.task.to ?? directory.people.owner.accounts[0]);
  if (!recipient) return [];
  const { channel } = followDock(directory, channels, { to: addressOf(directory, channels, recipient) }).to;
  if (channels.on(channel).length > 0 || LOCAL_CHANNELS.includes(channel)) return [];
  const cause = `${channel} is not connected, so the answer from ${directory.keyOf(work.origin)} waits until it is.`;
  return failures.record("send", recipient, cause);
}
