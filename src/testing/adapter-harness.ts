import type { Adapter } from "../channel/adapter.ts";

/** The two people in a check. The harness gives each an id of its platform's. */
export type HarnessUser = "ann" | "bob";

export interface HarnessFile {
  name: string;
  mimeType: string;
  data: Uint8Array;
}

/** A new adapter, not yet listening, and a way to play its platform. Checks that need a missing part are skipped. */
export interface AdapterHarness {
  adapter: Adapter;
  /** The user writes a direct message. */
  write(text: string, user: HarnessUser): unknown;
  /**
   * The texts of the bot's messages as they now stand in a user's chat or in the room, oldest first.
   * If it declares no parameter, the harness is taken to have one user, and is given no user's name.
   */
  shown(place: HarnessUser | "room"): string[] | Promise<string[]>;
  /** The user writes in the room and mentions the bot. */
  mention?(text: string, user: HarnessUser): unknown;
  /** The platform delivers the last message again. */
  redeliver?(): unknown;
  /** Whether the platform now takes the last message as delivered. */
  acknowledged?(): boolean | Promise<boolean>;
  /** A direct message arrives with a wrong signature or token. */
  forge?(text: string, user: HarnessUser): unknown;
  /** The next send gets a rate limit that asks for a wait, a server error, or a refusal for good. */
  failNextSend?(failure: "rate-limit" | "server-error" | "refusal"): unknown;
  /** The user presses the button with this label, on the bot's last message to them. */
  press?(label: string, user: HarnessUser): unknown;
  /** The user sends a file in a direct message. */
  attach?(file: HarnessFile, user: HarnessUser): unknown;
  /** The bytes of the files that the bot has sent to the user, oldest first. */
  files?(user: HarnessUser): Uint8Array[] | Promise<Uint8Array[]>;
  /** Called after the adapter has closed. */
  close?(): unknown;
}
