import type { Caller } from "../inbox/caller.ts";
import type { Timing } from "../inbox/job.ts";
import type { Reply } from "../replies/reply.ts";
import type { Needs, Services } from "../services.ts";
import type { Context } from "../turn/context.ts";
import type { Run } from "../turn/run.ts";

/** `Name` lists the services that it needs. */
export interface Command<Name extends keyof Services = never> {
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
  /** It is no reason to create a session for someone who has none. */
  needsNoSession?: boolean;
  /** Its reply says which session goes on, so a timed reset just before it is not announced. */
  changesSession?: boolean;
  /** Whether someone who is not admitted may send it. */
  letsGuestIn?: (account: string, args: string, services: Needs<Name>) => boolean;
  /** Why the caller may not do this, asked on arrival and again when it runs. A refused command interrupts nothing and changes nothing. */
  refusal?: (caller: Caller, args: string, services: Needs<Name>) => string | undefined;
  /** Returns its reply, which is not read as Markdown. */
  run: (run: Run, args: string, services: Needs<Name>) => string | void | Promise<string | void>;
}

export type AnyCommand = Command<keyof Services>;

/** A command as someone typed it. */
export interface Invocation {
  command: AnyCommand;
  args: string;
}

/** A command of the host's own. */
export interface CommandOptions {
  /** For `/help` and the native menus; at most 100 characters. */
  description?: string;
  usage?: string;
  ownerOnly?: boolean;
  /** It is quick and need not wait for a running turn. */
  immediate?: boolean;
  /** Returns its reply. */
  run(this: void, ctx: Context, args: string): Reply | void | Promise<Reply | void>;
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
