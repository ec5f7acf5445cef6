import {
  type APIApplicationCommandOption,
  type APIRequest,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  ApplicationIntegrationType,
  InteractionContextType,
  Locale,
  type LocalizationMap,
  type REST,
  Routes,
} from "discord.js";
import pLimit from "p-limit";
import { type Logger, type MenuCommand, type MenuWords, tagsFor } from "../../src/channel/index.ts";

/** Ends the description of each of our commands. It is how a later start tells them from the host's. */
const MARK = " ⚓";
const MOST_COMMANDS = 100;
const MOST_CHOICES = 25;
const LONGEST_TEXT = 100;

interface Definition {
  name: string;
  type?: ApplicationCommandType;
  description?: string;
  description_localizations?: LocalizationMap | null;
  options?: APIApplicationCommandOption[];
  contexts?: InteractionContextType[] | null;
  integration_types?: ApplicationIntegrationType[];
}

// Without these, a user who installs the app could run its commands in any DM or server, in front of other people.
const WHERE_THE_BOT_IS = {
  contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
  integration_types: [ApplicationIntegrationType.GuildInstall],
};

/** Keeps the gateway's commands in the application's global list, beside the host's. */
export class Menu {
  readonly #route: `/${string}`;
  #commands: readonly MenuCommand[] | undefined;
  #ours = new Set<string>();
  /** What the host wrote since our last merge, which that merge may have overwritten. */
  #hostWrites: ((list: Definition[]) => Definition[])[] = [];
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly rest: REST,
    applicationId: string,
    private readonly log: Logger,
  ) {
    this.#route = Routes.applicationCommands(applicationId);
  }

  owns(name = ""): boolean {
    return this.#ours.has(name);
  }

  /** True also for a command of the last run that is not published yet, since a public answer cannot be taken back. */
  isPrivate(name: string): boolean {
    const command = this.#commands?.find((each) => each.name === name);
    return !command || Boolean(command.isPrivate);
  }

  /** Values for a command's first argument that contain what has been typed. */
  complete(name: string, typed: string): string[] {
    const choices = this.#commands?.find((command) => command.name === name)?.choices ?? [];
    return choices
      .filter((choice) => choice.length <= LONGEST_TEXT && choice.toLowerCase().includes(typed.toLowerCase()))
      .slice(0, MOST_CHOICES);
  }

  /** Learns which of the registered commands are ours. */
  async read(): Promise<Definition[]> {
    const query = new URLSearchParams({ with_localizations: "true" });
    const registered = (await this.rest.get(this.#route, { query })) as Definition[];
    this.#ours = namesOf(registered.filter(isOurs));
    return registered;
  }

  publish(commands: readonly MenuCommand[]): Promise<void> {
    this.#commands = commands;
    return this.#oneAtATime(() => this.#merge(commands));
  }

  /** Merges again after the host's `commands.set`, which drops ours, or `commands.create`, which may take a name. */
  async follow({ method, path, data }: APIRequest): Promise<void> {
    if (path !== this.#route || (method !== "PUT" && method !== "POST")) return;
    const written = [data.body].flat() as Definition[];
    const kept = (old: Definition): boolean => method === "POST" && !written.some((fresh) => isSame(old, fresh));
    this.#hostWrites.push((list) => [...list.filter(kept), ...written]);
    for (const name of namesOf(written.filter((command) => !isOurs(command)))) this.#ours.delete(name);
    if (this.#commands) await this.publish(this.#commands);
  }

  async #merge(commands: readonly MenuCommand[]): Promise<void> {
    const registered = await this.read();
    const hosts = this.#hostWrites
      .splice(0)
      .reduce((list, write) => write(list), registered)
      .filter((command) => !isOurs(command));
    const taken = namesOf(hosts);
    const wanted = commands.filter(({ name }) => !taken.has(name)).map(definitionOf);
    const ours = wanted.slice(0, Math.max(0, MOST_COMMANDS - taken.size));
    if (ours.length < wanted.length) {
      const left = wanted.slice(ours.length).map(({ name }) => `/${name}`);
      this.log.warn(`Discord allows ${MOST_COMMANDS} commands, so these work only when typed: ${left.join(", ")}`);
    }
    const merged = [...hosts, ...ours];
    this.#ours = namesOf(ours);
    if (summaryOf(merged) !== summaryOf(registered)) await this.rest.put(this.#route, { body: merged });
  }
}

function definitionOf(command: MenuCommand): Definition {
  const { name, usage, choices, place } = command;
  const describe = ({ description }: MenuWords): string => fit(description || name, LONGEST_TEXT - MARK.length) + MARK;
  const describeInput = (words: MenuWords): string => fit(words.usage || name, LONGEST_TEXT);
  const options: APIApplicationCommandOption[] = [];
  // One free-text option, not subcommands: a command that has those cannot be run bare.
  if (usage || choices?.length) {
    options.push({
      type: ApplicationCommandOptionType.String,
      name: "input",
      description: describeInput(command),
      description_localizations: localised(command, describeInput),
      autocomplete: Boolean(choices?.length),
    });
  }
  return {
    name,
    description: describe(command),
    description_localizations: localised(command, describe),
    options,
    ...WHERE_THE_BOT_IS,
    ...(place && { contexts: [place === "room" ? InteractionContextType.Guild : InteractionContextType.BotDM] }),
  };
}

/** For each of Discord's locales whose text is not the usual one. */
function localised(command: MenuCommand, textOf: (words: MenuWords) => string): LocalizationMap {
  const entries = Object.values(Locale).flatMap((locale) => {
    const words = tagsFor(locale)
      .map((tag) => command.translations?.[tag])
      .find(Boolean);
    return words && textOf(words) !== textOf(command) ? [[locale, textOf(words)]] : [];
  });
  return Object.fromEntries(entries) as LocalizationMap;
}

function fit(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

function typeOf(command: Definition): ApplicationCommandType {
  return command.type ?? ApplicationCommandType.ChatInput;
}

function isOurs(command: Definition): boolean {
  return command.description?.endsWith(MARK) ?? false;
}

function isSame(a: Definition, b: Definition): boolean {
  return a.name === b.name && typeOf(a) === typeOf(b);
}

/** Slash commands only: context-menu commands have names and limits of their own. */
function namesOf(list: Definition[]): Set<string> {
  return new Set(
    list.filter((command) => typeOf(command) === ApplicationCommandType.ChatInput).map(({ name }) => name),
  );
}

function sorted(texts: LocalizationMap | null | undefined): string[] {
  return Object.entries(texts ?? {})
    .map((entry) => entry.join())
    .sort();
}

/** Leaves out the order and the fields that Discord adds, so that an unchanged list is not written again. */
function summaryOf(list: Definition[]): string {
  const lines = list.map((command) => {
    const options = (command.options ?? []).map((option) => [
      option.name,
      option.description,
      sorted(option.description_localizations),
      "autocomplete" in option && option.autocomplete,
    ]);
    const places = isOurs(command) && [
      command.contexts,
      command.integration_types,
      sorted(command.description_localizations),
    ];
    return JSON.stringify([command.name, typeOf(command), command.description ?? "", options, places]);
  });
  return lines.sort().join();
}
