// The commands and their help. Each one's code is imported only when it runs, which keeps every start quick.
import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";

const { version } = createRequire(import.meta.url)("hawser/package.json") as { version: string };

export const program = new Command("hawser")
  .description("Sessions, slash commands and docking for Telegram, Discord and Slack bots.")
  .version(version)
  .addOption(new Option("--config <file>", "the config file; default ~/.hawser/hawser.json5").env("HAWSER_CONFIG"))
  .addOption(new Option("--state-dir <dir>", "the state folder; default ~/.hawser").env("HAWSER_STATE_DIR"))
  .option("--json", "print JSON, for scripts")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see what is expected.")
  .addHelpText("after", "\nNew here? `hawser chat` needs no setup, and `hawser init` connects a bot.");

/** Runs the function that `load` imports, with the command's arguments and then all its options. */
function lazily(load: () => Promise<(...args: never[]) => unknown>): (this: Command) => Promise<void> {
  return async function () {
    const run = await load();
    await run(...([...this.args, this.optsWithGlobals()] as never[]));
  };
}

function minutes(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Expected a number of minutes above 0.");
}

function limit(text: string): number | "all" {
  if (text === "all") return text;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number above 0, or "all".');
}

/** Ignoring one would let `cleanup --search x` look narrower than it is. */
function refuseListFilters(parent: Command, subcommand: Command): void {
  const filter = ["active", "limit", "search"].find((name) => parent.getOptionValue(name) !== undefined);
  if (filter)
    parent.error(`error: --${filter} narrows the list of sessions, and does not apply to ${subcommand.name()}`);
}

/** Commander takes a misspelt command for an argument of `lister`, which runs when none is named, and says "too many". */
function nameUnknownCommands(group: Command, lister: Command): void {
  lister.allowExcessArguments().hook("preAction", (_, running) => {
    const [word] = running.args;
    if (running !== lister || word === undefined) return;
    const known = group.commands.map((command) => command.name()).join(", ");
    group.error(`error: unknown command '${word}'. \`hawser ${group.name()}\` has ${known}.`);
  });
}

program
  .command("start")
  .description("run the gateway with the config's bots, until Ctrl-C or SIGTERM")
  .action(lazily(async () => (await import("./start.ts")).start));
program
  .command("chat")
  .description("talk to the agent in this terminal; joins a running gateway, else runs one")
  .action(async () => {
    const [{ chat }, { loadSetup }] = await Promise.all([import("./chat.ts"), import("./setup.ts")]);
    await chat(loadSetup(program.opts()));
  });
program
  .command("init")
  .description("write a config by answering a few questions: platform, token, model, owner")
  .option("--api-root <url>", "reach the platform through this proxy or stand-in")
  .action(lazily(async () => (await import("./init/index.ts")).init));
program
  .command("page")
  .description("print a one-time link to the running gateway's page")
  .action(lazily(async () => (await import("./commands/page.ts")).page));
program
  .command("status")
  .description("show the store, channels, recent activity and failures; exits 1 while a bot or the store fails")
  .action(lazily(async () => (await import("./commands/status.ts")).status));

const KEY = "as listed by `hawser sessions`; agent:<id>: may be left off";
const sessions = program
  .command("sessions")
  .description("list sessions, newest first, or act on them")
  .option("--active <minutes>", "list only those updated this recently", minutes)
  .option("--limit <n|all>", "list this many; default 100, or all with --json", limit)
  .option("--search <text>", "list only those whose key, title, names or accounts have these words")
  .option("--agent <id>", "use this agent's sessions; default the config's agentId")
  .hook("preSubcommand", refuseListFilters)
  .action(lazily(async () => (await import("./commands/list-sessions.ts")).list));
sessions
  .command("show")
  .description("show a session's model, context use, route, next reset and latest messages")
  .argument("<key>", KEY)
  .action(lazily(async () => (await import("./commands/session.ts")).show));
sessions
  .command("reset")
  .description("start a fresh session, as /reset does")
  .argument("<key>", KEY)
  .action(lazily(async () => (await import("./commands/session.ts")).reset));
sessions
  .command("delete")
  .description("erase a session, its transcript and its archives, for good")
  .argument("<key>", KEY)
  .action(lazily(async () => (await import("./commands/session.ts")).remove));
sessions
  .command("export")
  .description("print a session's transcript as Markdown")
  .argument("<key>", KEY)
  .option("--session <id>", "an earlier session, as listed by `hawser sessions show`")
  .action(lazily(async () => (await import("./commands/session.ts")).exportOne));
sessions
  .command("cleanup")
  .description("apply the limits in session.maintenance")
  .option("--dry-run", "show what enforcing would do, and write nothing")
  .option("--enforce", 'remove, even if the mode is "warn"')
  .option("--fix-dm-scope", "retire DM rows whose sender now routes to the main session")
  .option("--active-key <key>", "keep this session; may be repeated", (key, keys?: string[]) => [...(keys ?? []), key])
  .action(lazily(async () => (await import("./commands/cleanup.ts")).cleanup));
sessions
  .command("repair")
  .description("rebuild a damaged sessions.json from the other files; stop the gateway first")
  .action(lazily(async () => (await import("./commands/repair.ts")).repair));
nameUnknownCommands(sessions, sessions);

const pairing = program.command("pairing").description("let strangers in, or put them out again");
const listPairings = pairing
  .command("list", { isDefault: true })
  .description("show who is waiting, approved and linked")
  .action(lazily(async () => (await import("./commands/pairing.ts")).list));
pairing
  .command("approve")
  .description("admit the account that was given this code")
  .argument("<code>")
  .option("--owner", "also join it to the owner's conversation, history included; asks first")
  .option("-y, --yes", "do not ask")
  .action(lazily(async () => (await import("./commands/pairing.ts")).approve));
pairing
  .command("revoke")
  .description("undo an account's approval and its link, and unlink all that it brought in")
  .argument("<account>", "such as telegram:123")
  .action(lazily(async () => (await import("./commands/pairing.ts")).revoke));
pairing
  .command("unlink")
  .description("unlink an account and all that it brought in; its approval stays")
  .argument("<account>", "such as telegram:123")
  .action(lazily(async () => (await import("./commands/pairing.ts")).unlink));
nameUnknownCommands(pairing, listPairings);

program
  .command("security")
  .description("check the setup for risks")
  .command("audit")
  .description("list each risk with its remedy; exits 1 if one is critical")
  .option("--fix", "make the config file and the state private")
  .action(lazily(async () => (await import("./commands/audit.ts")).audit));
program
  .command("slack")
  .description("set up a Slack app")
  .command("manifest")
  .description("print an app manifest to paste at api.slack.com/apps")
  .option("--name <name>", "the app's name; default Hawser")
  .action(lazily(async () => (await import("./commands/slack-manifest.ts")).manifest));
program
  .command("import")
  .description("move here from another program")
  .command("openclaw")
  .description("write a config and state from OpenClaw's folder, which is not changed; overwrites nothing")
  .addOption(new Option("--from <dir>", "OpenClaw's folder; default ~/.openclaw").env("OPENCLAW_STATE_DIR"))
  .option("--agent <id>", "the agent to import; default OpenClaw's default one")
  .option("--dry-run", "show what would be imported and left out, and write nothing")
  .action(lazily(async () => (await import("./commands/import-openclaw.ts")).importFrom));
program
  .command("backup")
  .description("write a consistent state folder; the gateway may keep running")
  .argument("<dir>", "a new or empty folder")
  .action(lazily(async () => (await import("./commands/backup.ts")).backup));
program
  .command("store")
  .description("move state between files and PostgreSQL")
  .command("copy")
  .description("copy all state into an empty store; stop every gateway first")
  .addOption(new Option("--to <url>", "from the state folder to this database").conflicts("from"))
  .option("--from <url>", "from this database to the state folder")
  .action(lazily(async () => (await import("./commands/copy-store.ts")).copy));
