import { type ChannelHost, HawserError, type Incoming, type Receipt } from "../../src/channel/index.ts";

/** Skips a message that can never be stored. Asking the platform to send it again would hold up those behind it. */
export function receiveOrSkip(host: ChannelHost, platform: string, message: Incoming): Promise<Receipt> {
  return host.receive(message).catch((error: unknown) => {
    if (!(error instanceof HawserError && error.code === "bad-input")) throw error;
    host.log.error(`A message from ${platform} can never be stored: ${error.message}`);
    return "ignored";
  });
}
