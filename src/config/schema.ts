import { z } from "zod";
import { commandsSchema } from "../commands/config.ts";
import { languageFields } from "../language/config.ts";
import { mcpSchema } from "../mcp/config.ts";
import { channelsSchema } from "./channel-schema.ts";
import {
  channelName,
  duration,
  durationOrDays,
  httpUrl,
  name,
  person,
  port,
  recipient,
  secret,
  timeZone,
} from "./fields.ts";

const resetRule = z.strictObject({
  mode: z
    .enum(["daily", "idle", "none"])
    .optional()
    .describe(
      "`daily` (default) resets every day, and also after `idleMinutes` if you set it. `idle` resets only after `idleMinutes`. `none` never resets.",
    ),
  atHour: z
    .int()
    .min(0)
    .max(23)
    .optional()
    .describe("The hour of the daily reset, from 0 to 23, in `session.timezone`. Default `4`."),
  idleMinutes: z.number().positive().optional().describe("Reset the session after this many minutes with no message."),
});

const session = z.strictObject({
  dmScope: z
    .enum(["main", "per-peer", "per-channel-peer", "per-account-channel-peer"])
    .optional()
    .describe(
      "Which direct messages [share a session](sessions.md#keys). By default, the owner has one session for all channels, and everyone else has their own.",
    ),
  mainKey: name.default("main").describe("The name of the owner's session. It is the last part of that session's key."),
  timezone: timeZone
    .optional()
    .describe(
      "The time zone for daily resets, cron jobs and heartbeats, such as `Europe/Lisbon`. Default: this computer's.",
    ),
  queue: z
    .enum(["followup", "collect"])
    .default("followup")
    .describe(
      "What to do when someone sends more messages while the bot is answering. `followup` answers them one by one. `collect` answers them together.",
    ),
  identityLinks: z
    .record(z.string().trim().min(1), z.array(person))
    .default({})
    .describe(
      'Accounts that belong to one person, under a name that you choose: `{ ann: ["telegram:1", "discord:2"] }`.',
    ),
  reset: resetRule
    .optional()
    .describe("When a conversation [starts again by itself](sessions.md#resets), with an empty history."),
  resetByType: z
    .strictObject({ direct: resetRule.optional(), group: resetRule.optional(), thread: resetRule.optional() })
    .optional()
    .describe(
      'Other reset rules for `direct`, `group` or `thread` sessions: `{ thread: { mode: "none" } }`. A key that you leave out comes from `reset`.',
    ),
  resetByChannel: z
    .record(channelName, resetRule)
    .optional()
    .describe(
      'Other reset rules for one channel: `{ slack: { mode: "none" } }`. That channel then ignores `reset` and `resetByType`.',
    ),
  maintenance: z
    .strictObject({
      mode: z
        .enum(["warn", "enforce"])
        .default("warn")
        .describe("`enforce` [removes old sessions](maintenance.md). `warn` only logs what `enforce` would remove."),
      pruneAfter: durationOrDays
        .default("30d")
        .describe("Remove a session that has not been used for this long. A number means days."),
      maxEntries: z.int().positive().default(500).describe("How many sessions to keep at most."),
      resetArchiveRetention: z
        .union([durationOrDays, z.literal(false)])
        .optional()
        .describe(
          "How long `enforce` keeps the transcript of a session that has ended. `false` keeps it for ever. Default: the same as `pruneAfter`.",
        ),
    })
    .prefault({}),
});

const provider = z.strictObject({
  api: z
    .enum(["openai-completions", "openai-responses", "anthropic-messages"])
    .optional()
    .describe(
      "Which API the server offers. `openai` and `anthropic` use their own. For the others the default is `openai-completions`.",
    ),
  baseUrl: httpUrl
    .optional()
    .describe(
      "The server's address, such as `http://127.0.0.1:8000/v1`. The [known providers](models.md#providers) need none.",
    ),
  apiKey: secret
    .optional()
    .describe(
      "Your API key. By default, a known provider uses its usual environment variable, such as `OPENAI_API_KEY`.",
    ),
  models: z
    .array(
      z.strictObject({
        id: z.string().min(1).describe("The provider's name for the model."),
        name: z.string().optional().describe("A note for yourself. Chats show `provider/id`, not this name."),
        contextWindow: z
          .int()
          .min(256)
          .optional()
          .describe(
            "How many tokens the model can read in one request. Hawser knows this for Claude, GPT and Gemini. For other models the default is 128,000.",
          ),
        maxTokens: z.int().positive().optional().describe("The longest answer, in tokens."),
        input: z
          .array(z.enum(["text", "image", "pdf"]))
          .optional()
          .describe(
            "What the model can read. By default, `openai` and `anthropic` read all three, `google` reads text and images, and the others read text.",
          ),
      }),
    )
    .default([]),
});

const cliBackend = z.strictObject({
  command: z
    .string()
    .min(1)
    .optional()
    .describe("The program to run. No shell is used. The backends `claude-cli` and `codex-cli` need no settings."),
  args: z.array(z.string()).optional().describe("Arguments for a new conversation."),
  resumeArgs: z
    .array(z.string())
    .optional()
    .describe("Arguments to continue a conversation. `{sessionId}` becomes the id that the program last printed."),
  input: z
    .enum(["stdin", "arg"])
    .optional()
    .describe("Whether the program gets the prompt on standard input, or as its last argument. Default `stdin`."),
  output: z
    .enum(["json", "jsonl", "text"])
    .optional()
    .describe("The format in which the program prints its answer. Default `json`."),
  sessionIdFields: z
    .array(z.string())
    .optional()
    .describe("The fields of the program's output in which to look for the conversation's id. Default `session_id`."),
  modelArg: z.string().optional().describe("The flag that tells the program which model to use, such as `--model`."),
  usage: z
    .enum(["turn", "conversation"])
    .optional()
    .describe(
      "Whether the program's token counts are for one turn, or for the whole conversation so far. Default `turn`.",
    ),
  keepEnv: z
    .array(z.string())
    .optional()
    .describe(
      "The program does not get environment variables that hold Hawser's secrets. List here those that it needs.",
    ),
  allow: z
    .enum(["owner", "anyone"])
    .optional()
    .describe("Who may use the program. The default is `owner`, because the program can act on this computer."),
});

const clockTime = z.string().regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, 'expected a time such as "08:00"');
const taskRecipient = recipient
  .optional()
  .describe("Who gets the answer, such as `telegram:123`. Default: the first id in `owner`.");
const taskTimeZone = timeZone.optional().describe("The time zone. Default: `session.timezone`.");
const modelName = z.string().trim().min(1);
const taskModel = modelName.optional().describe("The model to use instead of the default one.");

const agentDefaults = z.strictObject({
  model: z
    .union([
      modelName,
      z.strictObject({
        primary: modelName.describe("The default model, as `provider/id`."),
        fallbacks: z.array(modelName).optional().describe("Other models to try, in this order, when a model fails."),
      }),
    ])
    .optional()
    .describe(
      "The model that answers, as `provider/id`. To add fallbacks, write an object. By default, Hawser chooses by the API key in the environment. With no key, the bot only repeats each message.",
    ),
  models: z
    .record(z.string(), z.strictObject({ alias: name.optional().describe("A short name for `/new` and `/model`.") }))
    .default({})
    .describe("More models that people may choose with `/model`. Each key is a `provider/id`."),
  transcription: z
    .string()
    .regex(/^[^/\s]+\/\S+$/, 'expected "provider/id", such as "openai/whisper-1"')
    .optional()
    .describe(
      "The model that turns voice notes into text, such as `openai/whisper-1`. Without it, voice notes are refused.",
    ),
  workspace: z
    .string()
    .optional()
    .describe(
      "The folder with `AGENTS.md` and the other files of the system prompt. Default: `workspace` in the state folder.",
    ),
  timeoutSeconds: z
    .number()
    .positive()
    .default(300)
    .describe("How many seconds one model, or your own agent, has to answer a message."),
  maxConcurrent: z
    .int()
    .positive()
    .default(256)
    .describe("How many messages are answered at the same time. The others wait."),
  heartbeat: z
    .strictObject({
      every: duration.describe('How often it runs, such as `"30m"`. `"0m"` turns it off.'),
      prompt: z.string().optional().describe("What the agent is asked."),
      model: taskModel,
      to: taskRecipient,
      activeHours: z
        .strictObject({
          start: clockTime.describe("A time such as `08:00`."),
          end: clockTime.describe("A time such as `22:00`."),
          timezone: taskTimeZone,
        })
        .optional()
        .describe("Run only between these two times of day."),
    })
    .optional()
    .describe(
      "[Regularly asks the agent](background.md#heartbeat) whether anything needs the owner's attention. Off by default.",
    ),
  cliBackends: z
    .record(name, cliBackend)
    .default({})
    .describe(
      "[Programs that answer in place of a model](cli-backends.md), such as Claude Code. Each keeps its own history.",
    ),
});

export const cronJobSchema = z.strictObject({
  id: name.describe("A name for the job. Its session has this name too."),
  schedule: z
    .string()
    .describe(
      "When it runs, as a cron expression. `0 9 * * 1-5` is 9:00 from Monday to Friday. For seconds, put a sixth field first.",
    ),
  message: z.string().min(1).describe("What the agent is asked."),
  to: taskRecipient,
  timezone: taskTimeZone,
  model: taskModel,
});

const hookRoute = z.strictObject({
  message: z.string().min(1).describe("What the agent should do with the request's body, which follows this text."),
  secret: secret
    .optional()
    .describe("With a secret, a request needs an HMAC signature, as GitHub sends it, instead of `hooks.token`."),
  to: taskRecipient,
  model: taskModel,
  deliver: z.boolean().default(true).describe("With `false`, the answer is saved, but not sent to a chat."),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional().describe("The path of `config.schema.json`, so that your editor can suggest keys."),
  agentId: name
    .default("main")
    .describe("The agent's name. It is a part of each session's key, and of the path to the saved data."),
  owner: z
    .array(person)
    .default([])
    .describe(
      'Your own accounts, such as `["telegram:123"]`. They share one conversation, so never list a second person.',
    ),
  ...languageFields,
  commands: commandsSchema.prefault({}),
  session: session.prefault({}),
  channels: channelsSchema.default({}),
  models: z.strictObject({ providers: z.record(name, provider).default({}) }).prefault({}),
  agents: z.strictObject({ defaults: agentDefaults.prefault({}) }).prefault({}),
  mcp: mcpSchema.prefault({}),
  plugins: z
    .array(z.string().trim().min(1))
    .default([])
    .describe(
      "[Files with your own code](plugins.md), for `hawser start` to load. A path starts from the config file's folder.",
    ),
  approvals: z
    .record(z.string().min(1), recipient)
    .default({})
    .describe(
      'Who must [approve](approvals.md) the calls of a tool: `{ refund: "telegram:123" }`. The key `"*"` means all other tools. Default: the person who caused the call.',
    ),
  cron: z.strictObject({ jobs: z.array(cronJobSchema).default([]) }).prefault({}),
  hooks: z
    .strictObject({
      token: secret
        .optional()
        .describe(
          "The token that a caller sends as `Authorization: Bearer <token>`. Without it, only routes that have a `secret` work.",
        ),
      routes: z
        .record(name, hookRoute)
        .default({})
        .describe("Your own webhooks, by name. Each one has the address `POST /hooks/<name>`."),
    })
    .prefault({}),
  gateway: z
    .strictObject({
      port: port.default(18_790).describe("The port on which `hooks` are received."),
      host: z.string().default("127.0.0.1").describe("The address on which `hooks` are received."),
      apiPort: port
        .default(0)
        .describe(
          "The port of [the page, the local API and the metrics](page.md). Only this computer can reach it. 0 picks a free port.",
        ),
    })
    .prefault({}),
  store: z
    .strictObject({
      url: z
        .string()
        .regex(/^postgres(ql)?:\/\//, "expected a postgres:// address")
        .optional()
        .describe("The address of a [PostgreSQL](postgres.md) database. Without it, data is saved in files."),
    })
    .default({}),
});

export type ConfigInput = z.input<typeof configSchema>;
export type Config = z.output<typeof configSchema>;
export type ResetRule = z.output<typeof resetRule>;
export type ProviderConfig = z.output<typeof provider>;
export type CliBackendConfig = z.output<typeof cliBackend>;
export type CronJobConfig = z.output<typeof cronJobSchema>;
