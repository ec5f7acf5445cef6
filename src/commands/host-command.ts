import type { z } from "zod";
import { HawserError } from "../base/errors.ts";
import type { Phrase } from "../language/phrase.ts";
import { readTag } from "../language/tags.ts";
import { checkReply, type Reply } from "../replies/reply.ts";
import type { AnyState, State } from "../state/schemas.ts";
import { type Context, contextOf } from "../turn/context.ts";
import { fieldsOf } from "./arguments.ts";
import type { AnyCommand, ArgsOf } from "./command.ts";
import { words } from "./messages/index.ts";
import { commandName, NAME_RULE } from "./parse.ts";

/** One text for everyone, or one for each language tag. */
type HostText = string | Readonly<Record<string, string>>;

/** A command of the host's own. */
export interface CommandOptions<Schema extends z.ZodObject | undefined = undefined, S extends AnyState = State> {
  /** For `/help` and the native menus; at most 100 characters. */
  description?: HostText;
  /** Its arguments, in the order they are typed. `run` gets them parsed, and is not called if they are wrong. */
  args?: Schema;
  /** How its arguments are written, if it declares no `args`. */
  usage?: HostText;
  /** `commands.allow` overrides this. */
  ownerOnly?: boolean;
  /** In a room, only the caller sees the reply. If the platform cannot do that, it goes to their DM. */
  private?: boolean;
  /** It is quick and need not wait for a running turn. */
  immediate?: boolean;
  /** Returns its reply. */
  run(this: void, ctx: Context<S>, args: ArgsOf<Schema>): Reply | void | Promise<Reply | void>;
}

export function hostCommand<Schema extends z.ZodObject | undefined>(
  written: string,
  options: CommandOptions<Schema>,
): AnyCommand {
  const name = commandName(written);
  if (!name) throw new HawserError("bad-input", `"${written}" cannot name a command: use ${NAME_RULE}.`);
  const { run: handler } = options;
  if (typeof handler !== "function") throw new HawserError("bad-input", `The command "${name}" needs a run function.`);
  const command: AnyCommand = {
    name,
    description: phraseOf(options.description) ?? words("aboutHosts", { name }),
    args: options.args,
    usage: phraseOf(options.usage),
    access: options.ownerOnly ? "owner" : "anyone",
    isPrivate: options.private,
    isConfidential: options.private,
    timing: options.immediate ? "immediate" : "turn",
    async run(run, args) {
      const reply = await handler(contextOf(run), args as ArgsOf<Schema>);
      if (reply) run.replies.sendHome(run.replies.take(checkReply(reply, "A command's reply")));
    },
  };
  // A declaration that cannot work is refused now, not at the first use.
  fieldsOf(command);
  return command;
}

function phraseOf(text: HostText = ""): Phrase | undefined {
  const written = Object.entries(typeof text === "string" ? { en: text } : text);
  const byTag = new Map(written.filter(([, each]) => each.trim()).map(([tag, each]) => [readTag(tag), each.trim()]));
  const [first] = byTag.values();
  if (!first) return undefined;
  return { in: ({ locale, tags }) => [locale, ...tags].map((tag) => byTag.get(tag)).find(Boolean) ?? first };
}
