import type { InlineKeyboardMarkup } from "grammy/types";
import type { OutgoingButton } from "../../src/channel/index.ts";
import { inRowsOf } from "../shared/rows.ts";

export const MAX_BUTTONS = 100;
// A row's buttons share its width equally, and a label that does not fit is cut. About this much fits on a phone.
const CHARACTERS_IN_A_ROW = 30;
const MOST_IN_A_ROW = 4;

export function keyboardOf(buttons: readonly OutgoingButton[]): InlineKeyboardMarkup {
  const longest = Math.max(...buttons.map(({ label }) => label.length));
  const width = Math.min(Math.floor(CHARACTERS_IN_A_ROW / longest) || 1, MOST_IN_A_ROW);
  const keys = buttons.map((button) =>
    "url" in button ? { text: button.label, url: button.url } : { text: button.label, callback_data: button.payload },
  );
  return { inline_keyboard: inRowsOf(width, keys) };
}
