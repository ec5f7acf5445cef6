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
    .describe("`daily` (default); `idle` turns daily off; `none` turns both off."),
  atHour: z.int().min(0).max(23).optional().describe("The local hour of the daily reset. Default 4."),
  idleMinutes: z.number().positive().optional().describe("Reset after this long without a message."),
});

const session = z.strictObject({
  dmScope: z
    .enum(["main", "per-peer", "per-channel-peer", "per-account-channel-peer"])
    .optional()
    .describe("Which DMs share a session. Unset: the owner's share `main`, and everyone else has their own."),
  mainKey: name.default("main").describe("The last part of the main session's key."),
  timezone: timeZone.optional().describe("For daily resets, cron and active hours. Default: the host's."),
  queue: z
    .enum(["followup", "collect"])
    .default("followup")
    .describe("What one sender writes while a turn runs: `followup` answers each message, `collect` all in one turn."),
  identityLinks: z
    .record(z.string().trim().min(1), z.array(person))
    .default({})
    .describe("Accounts that are one person, by a name for them."),
  reset: resetRule.optional().describe("When a session goes stale."),
  resetByType: z
    .strictObject({ direct: resetRule.optional(), group: resetRule.optional(), thread: resetRule.optional() })
    .optional()
    .describe("For `direct`, `group` or `thread` sessions: overrides `reset` field by field."),
  resetByChannel: z
    .record(channelName, resetRule)
    .optional()
    .describe("By channel name: a rule that replaces `reset` and `resetByType`."),
  maintenance: z
    .strictObject({
      mode: z.enum(["warn", "enforce"]).default("warn").describe("`warn` only reports; `enforce` removes."),
      pruneAfter: durationOrDays.default("30d").describe("Rows untouched for longer are stale. A number is days."),
      maxEntries: z.int().positive().default(500).describe("The most rows to keep."),
      resetArchiveRetention: z
        .union([durationOrDays, z.literal(false)])
        .optional()
        .describe("How long archives are kept under `enforce`. Default `pruneAfter`; `false` keeps them."),
    })
    .prefault({}),
});

const provider = z.strictObject({
  api: z
    .enum(["openai-completions", "openai-responses", "anthropic-messages"])
    .optional()
    .describe("The protocol. Default: the provider's own for `openai` and `anthropic`, else `openai-completions`."),
  baseUrl: httpUrl.optional().describe("Needed except for the [known providers](models.md#providers)."),
  apiKey: secret.optional().describe("Default for a known provider: its usual variable, such as `OPENAI_API_KEY`."),
  models: z
    .array(
      z.strictObject({
        id: z.string().min(1).describe("The provider's name for the model."),
        name: z.string().optional().describe("For your own reference. Chats show `provider/id`."),
        contextWindow: z
          .int()
          .min(256)
          .optional()
          .describe("In tokens. Default: the known window of a Claude, GPT or Gemini model, else 128,000."),
        maxTokens: z.int().positive().optional().describe("The longest answer, in tokens."),
        input: z
          .array(z.enum(["text", "image", "pdf"]))
          .optional()
          .describe(
            "What it reads. Default: text, with images for `google`, and images and PDFs for `openai` and `anthropic`.",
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
    .describe("The program, run with no shell. `claude-cli` and `codex-cli` have presets."),
  args: z.array(z.string()).optional().describe("Arguments for a new conversation."),
  resumeArgs: z
    .array(z.string())
    .optional()
    .describe("Arguments for a later turn; `{sessionId}` is the id last returned."),
  input: z.enum(["stdin", "arg"]).optional().describe("How the prompt is passed. Default `stdin`."),
  output: z.enum(["json", "jsonl", "text"]).optional().describe("How the answer is printed. Default `json`."),
  sessionIdFields: z
    .array(z.string())
    .optional()
    .describe("Output fields that may hold the resume id. Default `session_id`."),
  modelArg: z.string().optional().describe("The flag that takes the model's id."),
  usage: z
    .enum(["turn", "conversation"])
    .optional()
    .describe("What the token figures that it prints cover. Default `turn`."),
  keepEnv: z
    .array(z.string())
    .optional()
    .describe("Environment variables that it needs, although they hold one of the gateway's secrets."),
  allow: z
    .enum(["owner", "anyone"])
    .optional()
    .describe("Whose turns may run it. Default `owner`: it can act on this machine."),
});

const clockTime = z.string().regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, 'expected a time such as "08:00"');
const taskRecipient = recipient
  .optional()
  .describe("Who gets the output, as `channel:id`. Default: the owner's first id.");
const modelName = z.string().trim().min(1);
const taskModel = modelName.optional().describe("The model to run it on.");

const agentDefaults = z.strictObject({
  model: z
    .union([
      modelName,
      z.strictObject({
        primary: modelName.describe("The default model, as `provider/id`."),
        fallbacks: z.array(modelName).optional().describe("Tried in order when a model fails."),
      }),
    ])
    .optional()
    .describe("`provider/id`, or an object. Default: by the provider key in the environment, else an offline echo."),
  models: z
    .record(z.string(), z.strictObject({ alias: name.optional().describe("A short name for `/new` and `/model`.") }))
    .default({})
    .describe("More models that people may choose, by `provider/id`."),
  transcription: z
    .string()
    .regex(/^[^/\s]+\/\S+$/, 'expected "provider/id", such as "openai/whisper-1"')
    .optional()
    .describe("The model that turns voice notes into text, as `provider/id`. Default: none, and they are refused."),
  workspace: z
    .string()
    .optional()
    .describe("The folder with `AGENTS.md` and the other prompt files. Default `<state>/workspace`."),
  timeoutSeconds: z
    .number()
    .positive()
    .default(300)
    .describe("How long one model, or a host's agent, may take over a turn."),
  maxConcurrent: z.int().positive().default(256).describe("Turns that run at once; the rest wait."),
  heartbeat: z
    .strictObject({
      every: duration.describe('The interval; `"0m"` turns it off.'),
      prompt: z.string().optional().describe("What the agent is asked."),
      model: taskModel,
      to: taskRecipient,
      activeHours: z
        .strictObject({ start: clockTime, end: clockTime, timezone: timeZone.optional() })
        .optional()
        .describe("Beat only between these local times."),
    })
    .optional()
    .describe("A periodic turn in the main session. Off by default."),
  cliBackends: z
    .record(name, cliBackend)
    .default({})
    .describe("Programs that act as a provider and own their history."),
});

export const cronJobSchema = z.strictObject({
  id: name.describe("Names the job and its session."),
  schedule: z.string().describe("A cron expression; seconds are optional."),
  message: z.string().min(1).describe("The prompt."),
  to: taskRecipient,
  timezone: timeZone.optional().describe("Default `session.timezone`."),
  model: taskModel,
});

const hookRoute = z.strictObject({
  message: z.string().min(1).describe("The instruction put before the payload."),
  secret: secret.optional().describe("Accept a GitHub-style HMAC signature instead of the token."),
  to: taskRecipient,
  model: taskModel,
  deliver: z.boolean().default(true).describe("`false` only records the answer."),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional().describe("For editors."),
  agentId: name.default("main").describe("Names the agent in keys and folders."),
  owner: z.array(person).default([]).describe("The ids of one person, not a list of admins."),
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
    .describe("Files whose default export `hawser start` calls with the gateway. Relative to the config file."),
  approvals: z
    .record(z.string().min(1), recipient)
    .default({})
    .describe('By tool name, or `"*"`: the person or room that approves its calls. Default: whoever caused the call.'),
  cron: z.strictObject({ jobs: z.array(cronJobSchema).default([]) }).prefault({}),
  hooks: z
    .strictObject({
      token: secret.optional().describe("The bearer token. Without it only routes with a `secret` are open."),
      routes: z.record(name, hookRoute).default({}).describe("Each is served at `POST /hooks/<name>`."),
    })
    .prefault({}),
  gateway: z
    .strictObject({
      port: port.default(18_790).describe("The webhook listener's port."),
      host: z.string().default("127.0.0.1").describe("The webhook listener's address."),
      apiPort: port.default(0).describe("The loopback port of the local API, page and metrics. 0 picks a free one."),
    })
    .prefault({}),
  store: z
    .strictObject({
      url: z
        .string()
        .regex(/^postgres(ql)?:\/\//, "expected a postgres:// address")
        .optional()
        .describe("A PostgreSQL address. Absent: files."),
    })
    .default({}),
});

export type ConfigInput = z.input<typeof configSchema>;
export type Config = z.output<typeof configSchema>;
export type ResetRule = z.output<typeof resetRule>;
export type ProviderConfig = z.output<typeof provider>;
export type CliBackendConfig = z.output<typeof cliBackend>;
export type CronJobConfig = z.output<typeof cronJobSchema>;
