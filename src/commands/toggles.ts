import { z } from "zod";
import { lines, type Phrase } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import { type Settings, THINKING_LEVELS } from "../sessions/row.ts";
import type { Run } from "../turn/run.ts";
import { usageLine } from "./arguments.ts";
import type { Command } from "./command.ts";
import { words } from "./messages/index.ts";

export type ToggleNeeds = Needs<"models" | "channels" | "directory">;

type Toggle = Command<keyof ToggleNeeds, z.ZodObject<{ setting: z.ZodOptional<z.ZodEnum> }>>;

interface Setting {
  field: keyof Settings;
  values: readonly string[];
  /** How it stands now. */
  describe: (run: Run, services: ToggleNeeds) => Phrase;
}

/** Bare, it shows the setting and offers its values. */
function toggle(own: Pick<Toggle, "name" | "description" | "place">, { field, values, describe }: Setting): Toggle {
  const command: Toggle = {
    ...own,
    group: "Settings",
    access: "trustedInRooms",
    args: z.object({ setting: z.enum(values).optional() }),
    argNames: { setting: words("nameSetting") },
    labelOf: (value) => words("setting", { value }),
    isAboutSession: true,
    timing: "queued",
    bareTiming: "immediate",
    run(run, { setting }, services) {
      if (setting) run.session.update({ [field]: setting });
      const now = describe(run, services);
      const choices = values.map((value) => ({ label: command.labelOf!(value), command: own.name, args: value }));
      return setting ? now : { text: lines(now, words("use", { usage: usageLine(command) })), choices };
    },
  };
  return command;
}

export function describeThinking(
  { session: { row } }: Run,
  { models }: Needs<"models">,
  namesTheCause = false,
): Phrase {
  const model = models.of(row);
  const real = models.describeThinking(model, row);
  const setting = words("setting", { value: models.isCli(model) ? "program" : real });
  const wanted = THINKING_LEVELS.find((level) => level === row.thinkingLevel);
  if (!namesTheCause || !wanted || wanted === real) return words("thinking", { setting });
  return words("thinkingNotTaken", { setting, model: model.ref, wanted: words("setting", { value: wanted }) });
}

export function describeUsage({ session }: Run): Phrase {
  // OpenClaw has more values, which all show the line.
  const value = (session.row.responseUsage ?? "off") === "off" ? "off" : "on";
  return words("usageLine", { setting: words("setting", { value }) });
}

export function describeActivation({ session, job: { envelope } }: Run, { channels, directory }: ToggleNeeds): Phrase {
  const policy = channels.get(envelope.origin)?.policy;
  const usual = policy && directory.room(policy, envelope)?.requireMention === false ? "always" : "mention";
  return words("activation", { setting: words("setting", { value: session.row.groupActivation ?? usual }) });
}

export const think = toggle(
  { name: "think", description: words("aboutThink") },
  {
    field: "thinkingLevel",
    values: THINKING_LEVELS,
    describe: (run, services) => describeThinking(run, services, true),
  },
);

export const usage = toggle(
  { name: "usage", description: words("aboutUsage") },
  { field: "responseUsage", values: ["on", "off"], describe: describeUsage },
);

export const activation = toggle(
  { name: "activation", description: words("aboutActivation"), place: "room" },
  { field: "groupActivation", values: ["mention", "always"], describe: describeActivation },
);
