// In a group, Telegram can show a message to one member and the bot alone. A reply to such a message is one too.
import type { Api } from "grammy";
import type { Message } from "grammy/types";
import { adapterWords, type Address, type ChannelHost, type Receipt } from "../../src/channel/index.ts";
import { inTime, reasonOf, refusalIn } from "./requests.ts";
import { topicOf, topicParameters } from "./topics.ts";

/** Sends to one member alone if the address asks for that. Not every bot may in every group. */
export function forItsReaders<Result>(to: Address, send: (only?: object) => Promise<Result>): Promise<Result> {
  if (!to.isPrivate) return send();
  return send(onlyFor(Number(to.peerId))).catch((error: unknown) => {
    if (to.isConfidential || ![400, 403].includes(refusalIn(error)?.error_code ?? 0)) throw error;
    return send();
  });
}

/** Its words, and the private answer that it quotes, must not enter a session that the whole group shares. */
export async function declineEphemeral(message: Message, api: Api, host: ChannelHost): Promise<Receipt> {
  const { from, chat, text, reply_to_message } = message;
  // Only a host registers commands that are sent this way.
  if (!from || (text?.startsWith("/") && !reply_to_message)) return "ignored";
  const notice = await host.say(adapterWords("unseenByRoom"), { peerId: String(from.id), locale: from.language_code });
  const extras = { ...topicParameters(topicOf(message)), ...onlyFor(from.id) };
  inTime((limit) => api.sendMessage(chat.id, notice, extras, limit)).catch((error: unknown) =>
    host.log.warn(`A notice did not reach Telegram: ${reasonOf(error)}`),
  );
  return "refused";
}

function onlyFor(userId: number): object {
  return { ephemeral_message_parameters: { receiver_user_id: userId } };
}
