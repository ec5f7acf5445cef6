import type { z } from "zod";
import type { Envelope } from "../channel/envelope.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Timing } from "../inbox/job.ts";
import type { Phrase } from "../language/phrase.ts";
import type { Needs, Services } from "../services.ts";
import type { Run } from "../turn/run.ts";
import type { Answer } from "./answer.ts";

/** What `run` is given: the fields of the declared arguments, or with none declared, all that follows the name. */
export type ArgsOf<Schema> = Schema extends z.ZodObject ? z.output<Schema> : string;

/** Who may use a command, unless `commands.allow` names it. */
export type Access = "anyone" | "trustedInRooms" | "owner";

/** `Name` lists the services that it needs, and `Schema` is the type of its `args`. */
export interface Command<Name extends keyof Services = never, Schema extends z.ZodObject | undefined = undefined> {
  name: string;
  description: Phrase;
  /** Where `/help` names it. Without one, it gets a line of its own at the top. */
  group?: "History" | "Settings" | "Accounts";
  /** Left out of `/help` and the menus. */
  hidden?: boolean;
  /** False on a bot where it has nothing to offer. It is then left out of `/help` and the menus. */
  isUseful?(services: Needs<Name>, toOwner: boolean): boolean;
  /** `commands.enabled` cannot turn it off. */
  isAlwaysEnabled?: boolean;
  /** It works only in that kind of chat. */
  place?: "direct" | "room";
  access?: Access;
  /** Its answer concerns only the caller, so the rest of a room is spared it where the platform allows. */
  isPrivate?: boolean;
  /** Beside `isPrivate`: others may not read its answer, so it goes to the caller's DM where the platform does not allow. */
  isConfidential?: boolean;

  /** Its arguments, in order. Parsing, the usage line, the choices and the refusals all come from this. */
  args?: Schema;
  /** What the usage line calls each of them, in place of its field's name. */
  argNames?: Readonly<Record<string, Phrase>>;
  /** What the button for a choice says, in place of its value. */
  labelOf?(value: string): Phrase;
  /** The usage line of a command that declares no `args`. */
  usage?: Phrase;
  /** Values to complete the first argument with, where they depend on the bot. */
  completions?(services: Needs<Name>): string[];
  /** Gives each argument its text, where their order alone does not settle that. */
  split?(typed: string, caller: Caller, services: Needs<Name>): Record<string, string | undefined>;

  timing: Timing;
  /** Its timing with no arguments, where it then only reads. */
  bareTiming?: Timing;
  /** It reads or changes one session, so where each thread has its own, it must be sent in one. */
  isAboutSession?: boolean;
  /** It is no reason to create a session for someone who has none. */
  needsNoSession?: boolean;
  /** Its reply says which session goes on, so a timed reset just before it is not announced. */
  changesSession?: boolean;
  /** Whether someone who is not admitted may send it. */
  letsGuestIn?(sender: Envelope, typed: string, services: Needs<Name>): boolean;
  /** Why the caller may not do this, asked on arrival and again when it runs. A refused command interrupts nothing and changes nothing. */
  refusal?(caller: Caller, args: ArgsOf<Schema>, services: Needs<Name>): Answer | undefined;
  run(run: Run, args: ArgsOf<Schema>, services: Needs<Name>): Answer | void | Promise<Answer | void>;
}

// oxlint-disable-next-line no-explicit-any
export type AnyCommand = Command<keyof Services, any>;

/** A command as someone typed it. */
export interface Invocation {
  command: AnyCommand;
  args: string;
}
