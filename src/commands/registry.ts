import { closeMatch, didYouMean } from "../base/text.ts";
import type { Envelope } from "../channel/envelope.ts";
import { LOCAL_CHANNELS } from "../config/account.ts";
import { BUILT_IN_CHANNELS } from "../config/channel-schema.ts";
import { refuseIfAny } from "../config/parse.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Services } from "../services.ts";
import type { Run } from "../turn/run.ts";
import { accessRefusal, isEnabled, mayUse } from "./access.ts";
import { type Answer, asOffer, type Offer } from "./answer.ts";
import { readArguments } from "./arguments.ts";
import { BUILT_IN } from "./built-in.ts";
import type { AnyCommand, Invocation } from "./command.ts";
import { DOCK_PREFIX } from "./dock.ts";
import { helpCommand } from "./help.ts";
import type { ParsedCommand } from "./parse.ts";

const ADD_IT_FIRST = " If it is your own, add it before you connect a bot.";

/** The one list of commands, from which `/help` and every native menu are made. */
export class Registry {
  readonly #commands = new Map<string, AnyCommand>();

  constructor(private readonly services: Services) {
    for (const command of [...BUILT_IN, helpCommand((toOwner) => this.listed(toOwner))]) this.add(command);
  }

  /** A host's command may take the place of a built-in one. */
  add(command: AnyCommand): void {
    command.isAboutSession ??= this.#commands.get(command.name)?.isAboutSession;
    this.#commands.set(command.name, command);
  }

  /** Undefined if there is none, or it is not enabled. */
  get(name: string): AnyCommand | undefined {
    const command = this.#commands.get(name);
    return command && isEnabled(this.services.config, command) ? command : undefined;
  }

  /** Those that `/help` and the menus may show, the host's own first. */
  listed(toOwner = false): AnyCommand[] {
    const isBuiltIn = (command: AnyCommand): number => Number(BUILT_IN.includes(command) || command.name === "help");
    return [...this.#commands.values()]
      .filter(
        (command) => this.get(command.name) && !command.hidden && (command.isUseful?.(this.services, toOwner) ?? true),
      )
      .sort((a, b) => isBuiltIn(a) - isBuiltIn(b));
  }

  /** Undefined for an unknown word, which is ordinary text. */
  match({ name, args }: ParsedCommand): Invocation | undefined {
    const isShortcut = name.startsWith(DOCK_PREFIX) && !this.#commands.has(name);
    const command = this.get(isShortcut ? "dock" : name);
    return command && { command, args: isShortcut ? name.slice(DOCK_PREFIX.length) : args };
  }

  letsGuestIn({ command, args }: Invocation, sender: Envelope): boolean {
    return command.letsGuestIn?.(sender, args, this.services) ?? false;
  }

  /** Why the caller may not do this, or else how to do it. */
  check(
    { command, args: written }: Invocation,
    caller: Caller,
  ): { refusal: Answer } | { run: (run: Run) => ReturnType<AnyCommand["run"]> } {
    const { services } = this;
    const denial = accessRefusal(services, caller, command);
    if (denial) return { refusal: denial };
    const read = readArguments(command, written, command.split?.(written, caller, services));
    if ("refusal" in read) return read;
    const refusal = command.refusal?.(caller, read.args, services);
    return refusal ? { refusal } : { run: (run) => command.run(run, read.args, services) };
  }

  /** Asked on arrival, so that a refused command takes no place in the inbox. */
  refusal(invocation: Invocation, caller: Caller): Offer | undefined {
    try {
      const checked = this.check(invocation, caller);
      return "refusal" in checked ? this.offerTo(caller, checked.refusal) : undefined;
    } catch {
      // A host's schema threw. It will again when the command runs, which reports the failure.
      return undefined;
    }
  }

  /** Leaves out the buttons for commands that the caller does not have. */
  offerTo(caller: Caller, answer: Answer): Offer {
    const { text, choices } = asOffer(answer);
    const usable = choices.filter(
      ({ command }) => this.get(command) && mayUse(this.services, caller, this.get(command)!),
    );
    return { text, choices: usable };
  }

  /**
   * The config is read before a host adds its commands, so a slip in a name is found only when a bot connects.
   * It must stop the bot: the command that was meant would be left open to everyone.
   */
  checkConfig(): void {
    const { enabled = [], allow } = this.services.config.commands;
    const known = [...this.#commands.keys()];
    const faults = Object.entries({ enabled, allow: Object.keys(allow) }).flatMap(([key, names]) =>
      names
        .filter((name) => !known.includes(name) && !(key === "allow" && this.#isDockShortcut(name)))
        .map((name) => `commands.${key}: "${name}" is not a command.${didYouMean(name, known) || ADD_IT_FIRST}`),
    );
    refuseIfAny(faults, "The config");
  }

  /** Its bot may not have connected yet, so any channel will do that is no slip for a known one. */
  #isDockShortcut(name: string): boolean {
    const { config, channels } = this.services;
    const channel = name.slice(DOCK_PREFIX.length);
    const known = [...BUILT_IN_CHANNELS, ...LOCAL_CHANNELS, ...Object.keys(config.channels), ...channels.names()];
    return name.startsWith(DOCK_PREFIX) && channel.includes(closeMatch(channel, known) ?? "");
  }
}
