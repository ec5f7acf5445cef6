// All that an adapter may import. The package root exports the same names.
export { backoffMs, type Clock, pause } from "../base/clock.ts";
export { within } from "../base/deadline.ts";
export { HawserError, messageOf } from "../base/errors.ts";
export type { Logger } from "../base/log.ts";
export { importOptional, notInstalled } from "../base/optional-import.ts";
export type { ChannelOptions, DiscordConfig, SlackConfig, TelegramConfig } from "../config/channel-schema.ts";
export type { Format } from "../markup/format.ts";
export type {
  Adapter,
  BotPart,
  ChannelHost,
  MenuCommand,
  MenuWords,
  Outgoing,
  OutgoingButton,
  OutgoingFile,
  Receipt,
} from "./adapter.ts";
export type { Address, Attachment, ChatType, Envelope, Incoming, Origin, Quote } from "./envelope.ts";
export type { Notes } from "./notes.ts";
export { isPicture } from "../base/parts.ts";
export { isButtonPayload } from "../replies/payloads.ts";
export type { FetchMissed, Missed } from "./missed.ts";
export { SendError } from "./send-error.ts";
export type { Phrase } from "../language/phrase.ts";
export { tagsFor } from "../language/tags.ts";
export { words as adapterWords } from "./messages/index.ts";
