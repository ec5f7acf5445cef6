import { type Incoming, isButtonPayload } from "../../src/channel/index.ts";
import { OUR_ACTIONS } from "./buttons.ts";
import type { People } from "./content.ts";
import { chatTypeOf, type SlackMessage } from "./incoming.ts";

/** What a `block_actions` payload says of a button in a message. */
export interface SlackPress {
  user: { id: string; username?: string };
  container: { channel_id?: string; message_ts?: string; thread_ts?: string; is_ephemeral?: boolean };
  /** Absent if only the presser can see the message. */
  message?: { thread_ts?: string };
  actions: { action_id: string; action_ts: string; value?: string }[];
  response_url?: string;
}

/** Nothing for a link, of which Slack tells the app too. */
export function fromPress(press: SlackPress, people: People): Incoming | undefined {
  const { user, container, actions } = press;
  const [action] = actions;
  const chatId = container.channel_id;
  if (!chatId || !action || !OUR_ACTIONS.test(action.action_id) || !isButtonPayload(action.value)) return undefined;
  const threadId = threadOf(press);
  return {
    id: `${chatId}:press:${user.id}:${action.action_ts}`,
    origin: { chatType: chatTypeOf(chatId), peerId: user.id, chatId, ...(threadId && { threadId }) },
    text: "",
    button: action.value,
    private: container.is_ephemeral,
    senderName: people.nameOf(user.id) ?? user.username,
    username: user.username,
    chatName: people.nameOf(chatId),
    // A slash command's answer may be where the bot is no member, so a press on it is answered as the command was.
    replyHandle: container.is_ephemeral && !threadId ? press.response_url : undefined,
  };
}

/** A press as a message with no text, so that a host's filter on channels and users covers presses too. */
export function asMessage(press: SlackPress): SlackMessage {
  const { user, container, actions } = press;
  const [channel, ts] = [container.channel_id ?? "", actions[0]?.action_ts ?? ""];
  return { type: "message", subtype: "button_press", channel, user: user.id, ts, thread_ts: threadOf(press), text: "" };
}

/** Where the presser would type an answer to the message: in a room, that is always its thread. */
function threadOf({ container, message }: SlackPress): string | undefined {
  const { channel_id = "", message_ts, is_ephemeral } = container;
  const root = container.thread_ts ?? message?.thread_ts;
  if (chatTypeOf(channel_id) === "direct") return root === message_ts ? undefined : root;
  return root ?? (is_ephemeral ? undefined : message_ts);
}
