import type { types } from "@slack/bolt";
import type { OutgoingButton } from "../../src/channel/index.ts";

export const MAX_BUTTONS = 25;
/** The `action_id` of each button that the gateway draws. Any other is the host's. */
export const OUR_ACTIONS = /^hawser-button-\d+$/;

/** A section holds 3,000 characters. Longer text is cut at a line's end if it can be, and never inside an entity. */
const SECTION = /[^]{1,3000}$|[^]{1,2999}\n|[^]{1,2999} |[^]{1,3000}(?<!&[a-z]{0,3}|[\uD800-\uDBFF])/g;

export function actionsOf(buttons: readonly OutgoingButton[]): types.ActionsBlock {
  const elements = buttons.map((button, index): types.Button => ({
    type: "button",
    action_id: `hawser-button-${index}`,
    text: { type: "plain_text", text: button.label, emoji: false },
    ...("url" in button ? { url: button.url } : { value: button.payload }),
  }));
  return { type: "actions", elements };
}

/** A message that has blocks shows only those, so the text above its buttons must be blocks too. */
export function sectionsOf(text: string, isMrkdwn: boolean): types.SectionBlock[] {
  return (text.match(SECTION) ?? []).map((part) => ({
    type: "section",
    // Without `verbatim`, Slack would turn a bare @here into a mention.
    text: isMrkdwn ? { type: "mrkdwn", text: part, verbatim: true } : { type: "plain_text", text: part, emoji: false },
    expand: true,
  }));
}
