import { port, timeZone } from "../config/fields.ts";
import { configSchema } from "../config/schema.ts";
import { cronJobsOf, heartbeatOf } from "./background.ts";
import { type Bot, channelsOf } from "./bots.ts";
import { commandsOf } from "./commands.ts";
import { agentFields, ImportedModels } from "./models.ts";
import { type Links, linksOf, ownerOf } from "./people.ts";
import { secretOf, variableFor } from "./secrets.ts";
import { asName, definedIn, section, variablesIn } from "./setting.ts";
import type { Source } from "./source.ts";

export interface ImportedConfig {
  /** What the file will hold. */
  content: object;
  owner: string[];
  cronJobs: number;
  /** The environment variables that it needs. */
  variables: string[];
}

/** These say nothing about how the bot behaves. */
const BOOKKEEPING = ["$schema", "meta", "wizard"];
const OPENCLAWS_PORT = 18_789;

const sessionFields = configSchema.shape.session.unwrap().shape;

export function configOf(source: Source, bots: Bot[]): ImportedConfig {
  for (const key of BOOKKEEPING) source.config.get(key).read();
  const links = linksOf(source);
  const owner = ownerOf(source, bots, links);
  const models = new ImportedModels(source);
  const background = { source, bots, owner, models };
  const jobs = cronJobsOf(background);
  const defaults = section({
    model: models.defaultModel(),
    models: models.choices(),
    timeoutSeconds: source.ofAgent("timeoutSeconds").as(agentFields.timeoutSeconds),
    maxConcurrent: source.ofAgent("maxConcurrent").as(agentFields.maxConcurrent),
    heartbeat: heartbeatOf(background),
    cliBackends: section(models.cliBackends),
  });
  const content = definedIn({
    agentId: source.agentId === "main" ? undefined : source.agentId,
    owner: owner.length > 0 ? owner : undefined,
    session: sessionOf(source, links, owner),
    channels: channelsOf(bots),
    commands: commandsOf(source, bots),
    models: section({ providers: models.providers() }),
    agents: section({ defaults }),
    cron: jobs.length > 0 ? { jobs } : undefined,
    mcp: section({ servers: mcpServersOf(source) }),
    ...hooksOf(source),
  });
  const variables = [...new Set([...variablesIn(JSON.stringify(content)), ...models.keyVariables()])];
  return { content, owner, cronJobs: jobs.length, variables };
}

function sessionOf(source: Source, links: Links, owner: string[]): object | undefined {
  const session = source.config.get("session");
  const rule = sessionFields.reset;
  const byType = session.get("resetByType");
  // The oldest spelling, which also turns the daily reset off.
  const idleMinutes = session.get("idleMinutes").as(rule.unwrap().shape.idleMinutes);
  const isIdleOnly = idleMinutes && !session.get("reset").exists && !byType.exists;
  const maintenance = session.get("maintenance");
  const { pruneAfter } = sessionFields.maintenance.unwrap().shape;
  // In Hawser a link of this name is the owner's.
  const { owner: namesake, ...otherLinks } = links;
  const isOwners = namesake?.some((account) => owner.includes(account));

  return section({
    dmScope: session.get("dmScope").as(sessionFields.dmScope),
    mainKey: session.get("mainKey").as(sessionFields.mainKey),
    timezone: source.ofAgent("userTimezone").as(timeZone),
    queue: source.config.get("messages", "queue", "mode").as(sessionFields.queue),
    identityLinks: section({ ...otherLinks, [isOwners ? "owner" : "owner-in-openclaw"]: namesake }),
    reset: section({ mode: isIdleOnly ? "idle" : undefined, idleMinutes, ...session.get("reset").as(rule) }),
    resetByType: section({ direct: byType.get("dm").as(rule), ...byType.as(sessionFields.resetByType) }),
    resetByChannel: session.get("resetByChannel").as(sessionFields.resetByChannel),
    maintenance: section({
      pruneAfter: maintenance.get("pruneDays").as(pruneAfter),
      ...maintenance.as(sessionFields.maintenance),
    }),
  });
}

function mcpServersOf({ config }: Source): object | undefined {
  const schema = configSchema.shape.mcp.unwrap().shape.servers.unwrap().valueType;
  const servers = config
    .get("mcp", "servers")
    .entries()
    .flatMap(([typed, setting]) => {
      if (setting.get("enabled").isOff || setting.get("disabled").flag())
        return setting.note("it is switched off") ?? [];
      const name = asName(typed) ?? setting.note("a server's name needs Latin letters or digits");
      const server = setting.as(schema);
      const type = setting.get("transport").as(schema.shape.type);
      return name && server ? [[name, definedIn({ type, ...server })]] : [];
    });
  return section(Object.fromEntries(servers) as object);
}

function hooksOf({ config }: Source): object {
  const token =
    config.get("hooks", "enabled").flag() && secretOf(config.get("hooks", "token"), variableFor("hooks_token"));
  return token ? { hooks: { token }, gateway: { port: config.get("gateway", "port").as(port) ?? OPENCLAWS_PORT } } : {};
}
