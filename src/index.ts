export { createGateway } from "./gateway/create-gateway.ts";
export type { Gateway, GatewayOptions, NotifyOptions, Sessions } from "./gateway/gateway.ts";
export type { ConnectResult } from "./gateway/bot-runner.ts";
export type { Forgotten } from "./actions/forget.ts";
export type { AskOptions, Recipient, SendOptions } from "./actions/send.ts";
export type { State } from "./state/schemas.ts";
export type { Agent, Answer, Message, Model, Turn, Usage } from "./agent/agent.ts";
export type { ModelMessage } from "./agent/model-messages.ts";
export type { Tool, ToolOptions, Tools } from "./agent/tools.ts";
export type { FailureError } from "./delivery/failures.ts";
export type { Button } from "./base/parts.ts";
export type { Reply, ReplyFile } from "./replies/reply.ts";
export type { OutboundReply, ReplyHook, ReplyHookOptions, ReplyInfo } from "./replies/reply-hooks.ts";
export type { CommandOptions } from "./commands/host-command.ts";
export type { Context, Middleware } from "./turn/context.ts";

export { parseConfig } from "./config/parse.ts";
export type { Config, ConfigInput } from "./config/schema.ts";
export { type CleanupStep, planCleanup } from "./operator/cleanup-plan.ts";
export { expiryReason } from "./sessions/expiry.ts";
export { sessionKey } from "./identity/keys.ts";
export type { Rollover } from "./sessions/rollover.ts";
export type { Archive, Row, RowPatch } from "./sessions/row.ts";
export type { Entry } from "./sessions/transcript.ts";

export { memoryStore } from "./store/memory.ts";
export { liveName, SEEN_FOR_MS } from "./store/port.ts";
export type { Spelling } from "./search/spellings.ts";
export type {
  Change,
  Claim,
  Outcome,
  QueueItem,
  RecordChange,
  SessionChange,
  Store,
  StoredFiles,
  StoreHost,
  TranscriptChange,
} from "./store/port.ts";

export * from "./channel/index.ts";
