import { type Address, type Incoming, type Notes, type Receipt, SendError } from "../../src/channel/index.ts";
import type { Platform, Rooms } from "./platforms/platform.ts";
import type { ChatSdkAdapter } from "./sdk.ts";

/** Long enough to tell a stranger that their pairing is approved. */
const STRANGER_MS = 2 * 60 * 60 * 1000;

/** Translates between Chat SDK's thread ids and Hawser's origins and addresses. */
export class Routes {
  readonly #rooms: Rooms;

  constructor(
    private readonly sdk: ChatSdkAdapter,
    private readonly notes: Notes,
    platform: Platform,
  ) {
    this.#rooms = platform.rooms?.(sdk, notes) ?? roomsBySdkId(sdk);
  }

  /** A DM's `chatId` is its Chat SDK thread id, so an answer needs no look-up. */
  async originOf(threadId: string, peerId: string): Promise<Incoming["origin"]> {
    if (this.sdk.isDM?.(threadId)) return { chatType: "direct", peerId, chatId: threadId };
    return { ...(await this.#rooms.locate(threadId)), peerId };
  }

  /** Teams' adapter forgets after 30 days how to reach someone, and some adapters cannot open a DM at all. */
  rememberChat({ chatType, peerId, chatId }: Incoming["origin"], receipt: Receipt): Promise<void> | undefined {
    if (chatType !== "direct" || receipt === "ignored") return undefined;
    return receipt === "refused"
      ? this.notes.update(`stranger:${peerId}`, () => chatId, STRANGER_MS)
      : this.notes.update(`dm:${peerId}`, () => chatId);
  }

  /** Whether a direct message of theirs has ever been let in. */
  async isKnown(peerId: string): Promise<boolean> {
    return (await this.notes.get(`dm:${peerId}`)) !== undefined;
  }

  async sdkIdOf(to: Address): Promise<string> {
    const { chatType, chatId, peerId = "" } = to;
    if (chatType !== "direct") return this.#rooms.sdkIdOf(to);
    if (chatId !== undefined && chatId !== peerId) return chatId;
    const known = (await this.notes.get(`dm:${peerId}`)) ?? (await this.notes.get(`stranger:${peerId}`));
    if (typeof known === "string") return known;
    if (this.sdk.openDM) return this.sdk.openDM(peerId);
    throw new SendError("final", `The ${this.sdk.name} adapter cannot write to someone who has not written first.`);
  }
}

/** Every id of an adapter's begins with its name, which a session's key has already. */
function roomsBySdkId(sdk: ChatSdkAdapter): Rooms {
  const prefix = `${sdk.name}:`;
  return {
    locate(sdkThreadId) {
      const chatId = sdk.channelIdFromThreadId(sdkThreadId).slice(prefix.length);
      const threadId = sdkThreadId.slice(prefix.length);
      return { chatType: "group", chatId, threadId: threadId === chatId ? undefined : threadId };
    },
    sdkIdOf: ({ chatId, threadId }) => prefix + (threadId ?? chatId),
  };
}
