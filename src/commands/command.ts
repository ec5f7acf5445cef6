import type { Envelope } from "../channel/envelope.ts";
import { accountOf } from "../config/account.ts";
import type { Context } from "../turn/context.ts";
import type { Exchange } from "../turn/exchange.ts";
import type { Timing } from "../inbox/job.ts";
import type { Services } from "../services.ts";

/** Who typed a command, as far as is known before it is stored. */
export interface Caller {
  services: Services;
  key: string;
  inRoom: boolean;
  /** Admitted by name or pairing. */
  isTrusted: boolean;
  isOwner: boolean;
  isPrivateToOwner: boolean;
}

export function callerOf(services: Services, envelope: Envelope, key: string): Caller {
  const { channels, directory } = services;
  const { origin, senderKind } = envelope;
  const policy = channels.get(origin)?.policy;
  const inRoom = origin.chatType !== "direct";
  const isOwner = !senderKind && directory.isOwner(accountOf(origin));
  const isTrusted = policy ? directory.trusts(policy, envelope) : isOwner;
  return { services, key, inRoom, isTrusted, isOwner, isPrivateToOwner: isOwner && !inRoom };
}

export interface Command {
  name: string;
  description: string;
  usage?: string;
  /** Left out of `/help` and the menus. */
  hidden?: boolean;
  /** Its first argument is a model, or one of these. */
  choices?: "models" | readonly string[];
  timing: Timing;
  /** Its timing with no arguments, where it then only reads. */
  bareTiming?: Timing;
  /** Why the caller may not do this, asked on arrival and again when it runs. A refused command interrupts nothing and changes nothing. */
  refusal?(caller: Caller, args: string): string | undefined;
  /** Returns its reply, which is not read as Markdown. */
  run(exchange: Exchange, args: string): string | void | Promise<string | void>;
}

/** A command of the host's own. */
export interface CommandOptions {
  /** For `/help` and the native menus; at most 100 characters. */
  description?: string;
  usage?: string;
  ownerOnly?: boolean;
  /** It is quick and need not wait for a running turn. */
  immediate?: boolean;
  /** Returns its reply, in Markdown. */
  run(this: void, ctx: Context, args: string): string | void | Promise<string | void>;
}

export function trustedInRooms({ inRoom, isTrusted }: Caller): string | undefined {
  return inRoom && !isTrusted
    ? "In a group, that is only for people whom the bot's operator has admitted by name or pairing."
    : undefined;
}

export function directOnly({ inRoom }: Caller): string | undefined {
  return inRoom
    ? "That works only in a direct message: a room cannot be docked or linked. Write to me directly."
    : undefined;
}
