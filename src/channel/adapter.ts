import type { Clock } from "../base/clock.ts";
import type { Logger } from "../base/log.ts";
import type { ChannelOptions } from "../config/channel-schema.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Format } from "../markup/format.ts";
import type { Address, Attachment, ChatType, Envelope, Incoming, Quote } from "./envelope.ts";
import type { FetchMissed } from "./missed.ts";
import type { Notes } from "./notes.ts";

/** One piece of a reply that fits the platform. */
export interface Outgoing {
  /** Rendered by the adapter's `format`, unless `plain`. */
  text: string;
  /** The platform refused the markup: send `text` with formatting off. It still must not ping anyone. */
  plain: boolean;
  /** The same on every retry of this piece, at most 25 characters, for platforms that drop repeats. */
  nonce: string;
  /** The same piece as standard Markdown, if the `format` has `takesMarkdown` and the piece is not the gateway's own words. */
  markdown?: string;
  /** The answer is still being written. To skip this one, throw a `SendError` that is `passing`. */
  preview?: boolean;
  /** To draw under the text, on a send or an edit. Only an adapter with `maxButtons` gets them. */
  buttons?: OutgoingButton[];
}

/** A `payload` has at most 64 bytes. When its button is pressed, pass it to `receive` as `button`. */
export type OutgoingButton = { label: string; payload: string } | { label: string; url: string };

export interface OutgoingFile {
  name: string;
  mimeType: string;
  data: Uint8Array;
  /** The same bytes as text. Empty unless it is a text file. */
  text: string;
  /** As in `Outgoing`. */
  nonce?: string;
}

export interface MenuWords {
  /** At most 100 characters. */
  description: string;
  /** How its arguments are written, if it takes any: `[model] [text]`. */
  usage?: string;
}

/** A command as a native menu needs it, in the config's language. */
export interface MenuCommand extends MenuWords {
  /** Lower-case letters, digits and `-`, at most 32. The parser takes `_` for `-`. */
  name: string;
  /** By language tag, such as `pt` or `zh-Hant`. */
  translations?: Record<string, MenuWords>;
  /** It belongs only in the menu of that kind of chat. */
  place?: "direct" | "room";
  /** In a room, its answer is for the caller alone. */
  isPrivate?: boolean;
  /** Values to offer for the first argument. */
  choices?: string[];
}

/**
 * `stored`: a reply will follow. `refused`: the sender is being told why not.
 * `duplicate`: seen before. `ignored`: not meant for the bot, or from someone it does not answer.
 */
export type Receipt = "stored" | "refused" | "duplicate" | "ignored";

/** What can fail in a bot that has logged in. */
export type BotPart = "receiving" | "sending";

/** The gateway, as an adapter sees it. */
export interface ChannelHost {
  /**
   * Resolves once the message is on disk, long before it is answered: acknowledge it to the platform then.
   * Rejects if it could not be stored. Calls may overlap; messages keep the order of the calls.
   */
  receive(message: Incoming): Promise<Receipt>;
  /**
   * Runs `work`, such as polling, on one gateway at a time. It must go on until its signal aborts, and
   * `close` waits for it to end. If it throws, the bot shows as failed and the work starts again after
   * a pause. A `HawserError` ends it for good.
   */
  exclusively(work: (signal: AbortSignal) => Promise<void>): void;
  /**
   * Says that a part of the bot is failing or, with no `fault`, that it works. `hawser status` and `/health` show it.
   * A fault of `sending` is one that stops every send, such as a revoked token.
   */
  report(part: BotPart, fault?: Error): void;
  /**
   * For a platform that does not keep a bot's messages: call it whenever receiving begins, or begins again after a gap.
   * The gateway asks for what was written in the conversations that it knows, up to a day back.
   */
  catchUp?(fetchMissed: FetchMissed): void;
  /** A room has a new id. Its sessions and settings follow. */
  chatMoved(fromChatId: string, toChatId: string): Promise<void>;
  /** One of `adapterWords` in a user's language, for the few things that an adapter must say itself. */
  say(phrase: Phrase, reader: { peerId?: string; locale?: string }): Promise<string>;
  /** Aborts when the adapter should stop listening: the gateway is closing, or this call of `listen` has failed. */
  signal: AbortSignal;
  notes: Notes;
  clock: Clock;
  log: Logger;
}

/**
 * Translates between one bot on one platform and the gateway. Splitting, retries, edit pacing, dedupe and
 * command parsing are the gateway's work.
 */
export interface Adapter {
  /** Lower-case letters and digits, as in `/dock-<channel>`. */
  readonly channel: string;
  /**
   * Called at once by `gateway.connect`. Resolves when `send` can be used. If it cannot, it rejects and says why.
   * It is then called again after a pause, unless the error is a `HawserError`.
   */
  listen(host: ChannelHost): void | Promise<void>;
  /** One attempt, no retries. Returns the message's id if it can be edited. Throw a `SendError` to say what failed. */
  send(to: Address, message: Outgoing): Promise<string | void>;

  /** Access and streaming settings. They override the config's for this channel. */
  readonly options?: ChannelOptions;
  /** Known by the time `listen` resolves. Pending work resumes only on the bot that accepted it. */
  readonly botId?: string;
  /** The name in `/status@name`, where the platform has that form. */
  readonly botName?: string;
  /** Blanked in logs and replies. */
  readonly secrets?: readonly (string | undefined)[];
  /** Without it, replies are sent as Markdown, 4,000 characters at a time. */
  readonly format?: Format;
  /** Only the owner can reach this channel, on this machine. Required for the names `terminal` and `web`. */
  readonly local?: boolean;
  /**
   * The platform keeps messages for a bot that is away, so listening stops as soon as the gateway begins to close.
   * Without it, the adapter listens until the turns in hand have ended.
   */
  readonly platformKeepsMessages?: boolean;
  /** It can show a message in a room to one member. Without it, an answer that `isConfidential` goes to their DM. */
  readonly showsPrivately?: boolean;
  /** How many buttons one message can have. Without it, or past it, the reply lists what to type. */
  readonly maxButtons?: number;
  /** The largest file that `sendFile` takes. Without it, `sendFile` is given only text files. */
  readonly maxFileBytes?: number;
  /** Shows a typing indicator. Repeated every four seconds during a slow turn. */
  typing?(to: Address): Promise<void>;
  /** With it, slow replies are streamed by edits. */
  edit?(to: Address, messageId: string, message: Outgoing): Promise<void>;
  remove?(to: Address, messageId: string): Promise<void>;
  /**
   * Shows the answer so far as a draft that fades by itself, in place of edits. It is repeated at least every 15 seconds.
   * Resolves to false where the platform has no drafts.
   */
  draft?(to: Address, draftId: string, message: Outgoing): Promise<boolean>;
  /** The root of the message's thread as a `reply`, then its `earlier` messages, oldest first. Asked once for a thread. */
  thread?(message: Envelope): Promise<Quote[]>;
  /** Looks up the names and files of a message that is `incomplete`, or that has been given its `thread`. */
  complete?(message: Envelope): Promise<Envelope>;
  /** Without it, a text file is sent as messages, and the chat is told of any other file. */
  sendFile?(to: Address, file: OutgoingFile): Promise<void>;
  /** The gateway reads the body, and stops at its size limit. */
  download?(attachment: Attachment, signal: AbortSignal): Promise<Response>;
  /** Called after `listen`, and again when the list changes. Merge with the host's own commands. */
  publishCommands?(commands: readonly MenuCommand[]): Promise<void>;
  /** Tells a room's id from a user's in a recipient such as `telegram:-100123`. Without it, it is a user's. */
  chatTypeOf?(id: string): ChatType;
  /** Called last, after the final send and once the store has closed. Leave a host's own client running. */
  close?(): void | Promise<void>;
}
