import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type ButtonInteraction,
  ButtonStyle,
  ComponentType,
  type Interaction,
} from "discord.js";
import { isButtonPayload, type OutgoingButton } from "../../src/channel/index.ts";
import { inRowsOf } from "../shared/rows.ts";

const BUTTONS_IN_A_ROW = 5;
export const MAX_BUTTONS = 5 * BUTTONS_IN_A_ROW;

export function componentsOf(buttons: readonly OutgoingButton[]): APIActionRowComponent<APIButtonComponent>[] {
  const drawn = buttons.map((button, index): APIButtonComponent => {
    const common = { type: ComponentType.Button, label: button.label } as const;
    if ("url" in button) return { ...common, style: ButtonStyle.Link, url: button.url };
    // Discord refuses a message in which two buttons have the same id.
    return { ...common, style: ButtonStyle.Secondary, custom_id: `${button.payload}|${index}` };
  });
  return inRowsOf(BUTTONS_IN_A_ROW, drawn).map((components) => ({ type: ComponentType.ActionRow, components }));
}

/** True for a button that the gateway drew. Any other is the host's. */
export function isOurPress(interaction: Interaction): interaction is ButtonInteraction {
  return interaction.isButton() && isButtonPayload(interaction.customId);
}

export function payloadOf({ customId }: ButtonInteraction): string {
  return customId.replace(/\|\d+$/, "");
}
