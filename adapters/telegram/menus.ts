// Telegram keeps a list of commands for each scope and language, and shows a reader only the closest one that is not empty.
import { isDeepStrictEqual } from "node:util";
import type { Api } from "grammy";
import type { BotCommand, LanguageCode } from "grammy/types";
import type { MenuCommand, Notes } from "../../src/channel/index.ts";
import { inTime } from "./requests.ts";

const LONGEST_MENU = 100;
const NOTE = "menus";

interface List {
  place: "direct" | "room";
  /** Absent: for every other language. */
  language?: LanguageCode;
}

/** By list: the entries that we wrote there. Any other entry is the host's. */
type Written = Record<string, BotCommand[]>;

/** With `notes`, the host's own entries are kept: they come first, and are copied into each list that would hide them. */
export async function publishMenus(api: Api, commands: readonly MenuCommand[], notes?: Notes): Promise<void> {
  const before = ((await notes?.get(NOTE)) ?? {}) as Written;
  const languages = [
    ...new Set(commands.flatMap(({ translations = {} }) => Object.keys(translations).flatMap(codeOf))),
  ];
  // Each list comes after those that it hides.
  const lists = (["direct", "room"] as const).flatMap((place) =>
    [undefined, ...languages].map((language): List => ({ place, language })),
  );
  const written: Written = {};
  const hostsLists = new Map<string, BotCommand[]>();
  const newLists = new Map<string, BotCommand[]>();
  const changes: { list: List; entries: BotCommand[] }[] = [];

  for (const list of lists) {
    const key = keyOf(list);
    const current = await inTime((limit) => api.getMyCommands(parametersOf(list), limit));
    const ours = entriesOf(commands, list);
    const hostsOwn = notes ? without(current, [...(before[key] ?? []), ...ours]) : [];
    const hosts = hostsOwn.length > 0 ? hostsOwn : inherited(hostsLists, list);
    const whole = [...hosts, ...ours.filter((own) => !hosts.some(({ command }) => command === own.command))].slice(
      0,
      LONGEST_MENU,
    );
    // A list that repeats the wider one is left out, so that it cannot hide what the host adds later.
    const entries = hostsOwn.length === 0 && isDeepStrictEqual(whole, inherited(newLists, list)) ? [] : whole;
    hostsLists.set(key, hostsOwn);
    newLists.set(key, entries);
    written[key] = without(entries, hostsOwn);
    if (list === lists[0] || !isDeepStrictEqual(entries, current)) changes.unshift({ list, entries });
  }

  // Noted before and after, so that a failure midway leaves none of our entries looking like the host's.
  const both = Object.entries(written).map(([key, entries]) => [
    key,
    [...entries, ...without(before[key] ?? [], entries)],
  ]);
  await notes?.update(NOTE, () => Object.fromEntries(both));
  for (const { list, entries } of changes)
    await inTime((limit) => api.setMyCommands(entries, parametersOf(list), limit));
  await notes?.update(NOTE, () => written);
}

/** Telegram knows only two-letter codes. */
function codeOf(tag: string): LanguageCode[] {
  return /^[a-z]{2}(-|$)/.test(tag) ? [tag.slice(0, 2) as LanguageCode] : [];
}

function entriesOf(commands: readonly MenuCommand[], { place, language }: List): BotCommand[] {
  return commands
    .filter((command) => (command.place ?? place) === place)
    .map(({ name, description, translations = {} }) => {
      const fitting = Object.entries(translations).filter(([tag]) => language && codeOf(tag)[0] === language);
      // One list serves both scripts of Chinese: the config's, if that is one of them, and otherwise Simplified.
      const words =
        fitting.find(([, each]) => each.description === description) ??
        fitting.find(([tag]) => tag === "zh-Hans") ??
        fitting[0];
      return { command: name.replaceAll("-", "_"), description: words?.[1].description ?? description };
    });
}

/** What Telegram would show in place of this list, were it empty. */
function inherited(known: ReadonlyMap<string, BotCommand[]>, { place, language }: List): BotCommand[] {
  const wider: List[] = [{ place }, { place: "direct", language }, { place: "direct" }];
  return wider.map((list) => known.get(keyOf(list))).find((entries) => entries?.length) ?? [];
}

function without(entries: readonly BotCommand[], others: readonly BotCommand[]): BotCommand[] {
  return entries.filter(
    ({ command, description }) =>
      !others.some((other) => other.command === command && other.description === description),
  );
}

function keyOf({ place, language = "" }: { place: string; language?: string }): string {
  return `${place} ${language}`;
}

function parametersOf({ place, language }: List): Parameters<Api["getMyCommands"]>[0] {
  return { scope: place === "room" ? { type: "all_group_chats" } : undefined, language_code: language };
}
