// Button texts that are too long for a payload. The store erases files only by their owner, so an owner's name holds all
// that they are erased by: `buttons-<chat>-<session>-<month>`. Older ones are named by their chat alone.
import { DAY } from "../base/clock.ts";
import type { Address } from "../channel/envelope.ts";
import { foldId, splitAccount } from "../config/account.ts";
import { originAt } from "../inbox/submit.ts";
import type { Needs } from "../services.ts";
import type { Store, TranscriptChange } from "../store/port.ts";
import { fileIdOf } from "./reply.ts";

export type Chat = Pick<Address, "channel" | "chatType" | "peerId" | "chatId">;

/** Begins the name of each owner. */
export const BUTTON_TEXTS_PREFIX = "buttons-";
const MONTH = 30 * DAY;
/** From an owner's first text, so that its last one works for 90 days. */
export const BUTTON_TEXTS_LIFE_MS = 4 * MONTH;
const REFERENCE = /^((?:-[0-9a-f]{16}-\d{1,5})?)\.?([0-9a-f]{32})$/;

/** Returns a reference of at most 56 characters, which means nothing in any other chat. */
export async function keepButtonText(
  { store, clock, directory }: Needs<"store" | "clock" | "directory">,
  to: Address,
  text: string,
): Promise<string> {
  const key = directory.keyOf(originAt(to));
  const ending = `${sessionMark(key)}${Math.floor(clock.now() / MONTH)}`;
  const fileId = fileIdOf(text);
  await store.files!.put(buttonTextsOf(to) + ending, fileId, Buffer.from(text));
  return `${ending}.${fileId}`;
}

export async function readButtonText(store: Store, chat: Chat, reference: string): Promise<string | undefined> {
  const [, ending, fileId] = REFERENCE.exec(reference) ?? [];
  const bytes = fileId && (await store.files?.get(buttonTextsOf(chat) + ending, fileId));
  return bytes ? new TextDecoder().decode(bytes) : undefined;
}

/** Erases the texts that were sent in these sessions, and all that were sent to these accounts' DMs. */
export async function buttonTextErasures(
  store: Store,
  { keys = [], accounts }: { keys?: readonly string[]; accounts: readonly string[] },
): Promise<TranscriptChange[]> {
  const marks = [
    ...keys.map(sessionMark),
    ...accounts.map((account) => buttonTextsOf({ ...splitAccount(account), chatType: "direct" })),
  ];
  const owners = marks.length > 0 ? await store.files?.owners() : [];
  return (owners ?? [])
    .filter((name) => name.startsWith(BUTTON_TEXTS_PREFIX) && marks.some((mark) => name.includes(mark)))
    .map((name) => ({ name, erase: true }));
}

function buttonTextsOf({ channel, chatType, peerId = "", chatId = "" }: Chat): string {
  const place = chatType === "direct" ? `direct ${foldId(channel, peerId)}` : `room ${foldId(channel, chatId)}`;
  return BUTTON_TEXTS_PREFIX + fileIdOf(`${channel} ${place}`);
}

function sessionMark(key: string): string {
  return `-${fileIdOf(key).slice(0, 16)}-`;
}
