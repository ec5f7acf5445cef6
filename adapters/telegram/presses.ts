import type { Api, Transformer } from "grammy";
import type { CallbackQuery, Update } from "grammy/types";
import { type ChannelHost, type Incoming, isButtonPayload, type Receipt } from "../../src/channel/index.ts";
import { receiveOrSkip } from "../shared/receive.ts";
import { placeOf } from "./place.ts";
import { nameOf } from "./quotes.ts";
import { inTime, reasonOf } from "./requests.ts";

type Press = Update & { callback_query: CallbackQuery };

const NEEDED_UPDATES = ["callback_query", "stopped_message_generation"];
/** Whether each press counts, where that was asked ahead. */
const checked = new WeakMap<Press, boolean>();

/** True for a button that the gateway drew. Any other is the host's. */
export function isOurPress(update: Update): update is Press {
  return isButtonPayload(update.callback_query?.data);
}

/** Asks about a batch's presses side by side, so that each can then be handed over in its place. */
export async function checkPresses(updates: readonly Update[], api: Api, host: ChannelHost): Promise<void> {
  await Promise.all(
    updates.filter(isOurPress).map(async (press) => checked.set(press, await mayWrite(fromPress(press), api, host))),
  );
}

/** Resolves once the press is stored. Polling does not wait for the answer that stops the button's spinner. */
export async function handOverPress(press: Press, api: Api, host: ChannelHost): Promise<Receipt> {
  const incoming = fromPress(press);
  const counts = incoming && (checked.get(press) ?? (await mayWrite(incoming, api, host)));
  const receipt = counts ? await receiveOrSkip(host, "Telegram", incoming) : "ignored";
  // Telegram refuses to answer a press that waited while the bot was down, or that was answered before a crash.
  inTime((limit) => api.answerCallbackQuery(press.callback_query.id, {}, limit)).catch(() => {});
  return receipt;
}

/** Adds presses, and the stop button of drafts, to a host's own `allowed_updates`. An empty list stands for Telegram's default, which has them. */
export const askForPresses: Transformer = (call, method, payload, signal) => {
  const { allowed_updates: asked } = (payload ?? {}) as { allowed_updates?: string[] };
  if (!asked?.length) return call(method, payload, signal);
  return call(method, { ...payload, allowed_updates: [...new Set([...asked, ...NEEDED_UPDATES])] }, signal);
};

function fromPress({ update_id, callback_query: { from, message, data } }: Press): Incoming | undefined {
  // A deleted message has the date 0 and names no topic, so its press could reach another topic's session.
  if (!message || (message.date === 0 && (message.chat.is_forum || message.chat.is_direct_messages))) return undefined;
  return {
    id: String(update_id),
    ...placeOf(message, String(from.id)),
    text: "",
    button: data,
    // A message for one member has the id 0. Its other marks are missing once it is deleted.
    private: message.message_id === 0,
    senderName: nameOf(from),
    username: from.username,
    locale: from.language_code,
  };
}

/** Whoever can read a room can press there, with any payload. That must not give a voice to someone who has none. */
async function mayWrite(press: Incoming | undefined, api: Api, { log }: ChannelHost): Promise<boolean> {
  if (!press) return false;
  const { origin } = press;
  if (origin.chatType === "direct") return true;
  const isChannel = origin.chatType === "channel";
  try {
    const member = await inTime((limit) => api.getChatMember(origin.chatId, Number(origin.peerId), limit));
    if (!isChannel) return member.status === "restricted" ? member.can_send_messages : member.status !== "kicked";
    return member.status === "creator" || (member.status === "administrator" && member.can_post_messages === true);
  } catch (error) {
    // Telegram promises an answer only to an admin, which a bot in a group need not be.
    if (!isChannel) return true;
    log.warn(`A press in a Telegram channel was ignored, since its sender's rights are unknown. ${reasonOf(error)}`);
    return false;
  }
}
