import { HawserError } from "../base/errors.ts";
import { cut } from "../base/text.ts";
import type { MenuCommand } from "../channel/adapter.ts";
import { checkReply } from "../replies/reply.ts";
import type { Caller } from "../inbox/caller.ts";
import type { Services } from "../services.ts";
import { contextOf } from "../turn/context.ts";
import type { Run } from "../turn/run.ts";
import type { AnyCommand, Command, CommandOptions, Invocation } from "./command.ts";
import { context } from "./context.ts";
import { dock, undock } from "./dock.ts";
import { compact, exportTranscript, name, resume, sessions } from "./history.ts";
import { link, unlink } from "./link.ts";
import { normalName, type ParsedCommand } from "./parse.ts";
import { newSession, reset, stop } from "./reset.ts";
import { status, whoami } from "./status.ts";
import { activation, model, think, usage } from "./toggles.ts";

const DOCK_PREFIX = "dock-";

/** The one list of commands, from which `/help` and every native menu are made. */
export class Registry {
  readonly #commands = new Map<string, AnyCommand>();

  constructor(private readonly services: Services) {
    const help: Command = {
      name: "help",
      description: "List the commands",
      timing: "immediate",
      needsNoSession: true,
      run: () => this.#help(),
    };
    const builtIn: AnyCommand[][] = [
      [newSession, reset, stop, status, context, compact],
      [sessions, resume, name, exportTranscript],
      [model, think, usage, activation],
      [dock, undock, link, unlink, whoami, help, { ...help, name: "start", hidden: true }],
    ];
    for (const command of builtIn.flat()) this.#commands.set(command.name, command);
  }

  /** A host's command may take the place of a built-in one. */
  add(written: string, { description, usage, ownerOnly, immediate, run: handler }: CommandOptions): void {
    const name = normalName(written.replace(/^\//, ""));
    if (!/^[a-z0-9][a-z0-9-]{0,31}$/.test(name)) {
      throw new HawserError("bad-input", `"${written}" cannot name a command: use up to 32 letters, digits, - or _.`);
    }
    if (typeof handler !== "function")
      throw new HawserError("bad-input", `The command "${name}" needs a run function.`);
    this.#commands.set(name, {
      name,
      description: cut(description?.trim() || `Run /${name}`, 100),
      usage,
      timing: immediate ? "immediate" : "turn",
      refusal: ({ isOwner }) => (ownerOnly && !isOwner ? `/${name} is only for the bot's owner.` : undefined),
      async run(run, args) {
        const reply = await handler(contextOf(run), args);
        if (reply) run.replies.sendHome(run.replies.take(checkReply(reply, "A command's reply")));
      },
    });
  }

  get(name: string): AnyCommand | undefined {
    return this.#commands.get(name);
  }

  letsGuestIn({ command, args }: Invocation, account: string): boolean {
    return command.letsGuestIn?.(account, args, this.services) ?? false;
  }

  refusal({ command, args }: Invocation, caller: Caller): string | undefined {
    return command.refusal?.(caller, args, this.services);
  }

  run({ command, args }: Invocation, run: Run): ReturnType<AnyCommand["run"]> {
    return command.run(run, args, this.services);
  }

  /** Undefined for an unknown word, which is ordinary text. */
  match({ name, args }: ParsedCommand): Invocation | undefined {
    const command = this.#commands.get(name);
    if (command) return { command, args };
    if (!name.startsWith(DOCK_PREFIX)) return undefined;
    return { command: this.#commands.get("dock")!, args: name.slice(DOCK_PREFIX.length) };
  }

  /** With a `/dock-<channel>` for each of `channels`. */
  menu(channels: readonly string[] = this.services.channels.names()): MenuCommand[] {
    const modelNames = this.services.models.all().flatMap(({ ref, alias }) => (alias ? [alias, ref] : [ref]));
    const listed = [...this.#commands.values()].filter(({ hidden }) => !hidden);
    return listed.flatMap(({ name, description, usage, choices }): MenuCommand[] => {
      if (name !== "dock")
        return [{ name, description, usage, choices: choices === "models" ? modelNames : choices?.slice() }];
      const shortcuts = channels.filter((channel) => !this.#commands.has(DOCK_PREFIX + channel));
      return [
        { name, description, usage, choices: [...channels] },
        ...shortcuts.map((channel) => ({ name: DOCK_PREFIX + channel, description: `Move my replies to ${channel}` })),
      ];
    });
  }

  #help(): string {
    const lines = this.menu().map(
      ({ name, usage, description }) => `/${name}${usage ? ` ${usage}` : ""} – ${description}`,
    );
    return ["Write to me and I will answer. These commands also work with ! for /:", ...lines].join("\n");
  }
}
