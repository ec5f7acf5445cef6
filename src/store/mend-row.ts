import type { Row, RowPatch } from "../sessions/row.ts";
import { transcriptName } from "../sessions/transcript.ts";
import { isObject } from "./files/json.ts";
import type { SessionChange } from "./port.ts";

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string";
const isNumber: Check = (value) => typeof value === "number";
const isBoolean: Check = (value) => typeof value === "boolean";
const isTextList: Check = (value) => Array.isArray(value) && value.every(isText);

const CHECKS: Record<Exclude<keyof Row, "sessionId">, Check> = {
  sessionFile: isText,
  updatedAt: isNumber,
  sessionStartedAt: isNumber,
  lastInteractionAt: isNumber,
  lastEntryId: isText,
  resumed: isBoolean,
  label: isText,
  providerOverride: isText,
  modelOverride: isText,
  thinkingLevel: isText,
  responseUsage: isText,
  groupActivation: isText,
  chatType: isText,
  origin: isObject,
  lastChannel: isText,
  lastTo: isText,
  lastAccountId: isText,
  modelProvider: isText,
  model: isText,
  contextTokens: isNumber,
  totalTokens: isNumber,
  totalTokensFresh: isBoolean,
  hasLongHistory: isBoolean,
  inputTokens: isNumber,
  outputTokens: isNumber,
  spentTokens: isNumber,
  compactionCount: isNumber,
  requestLimit: isObject,
  cliSessionIds: isObject,
  cliSessionBindings: isObject,
  systemEvents: isTextList,
  unanswered: isTextList,
  approvals: isTextList,
  state: isObject,
  stateId: isText,
};

/** The checks in a map, so that a field named `constructor` finds none. */
const CHECK_OF = new Map(Object.entries(CHECKS));

export interface Mend {
  change: SessionChange;
  /** What was wrong and what is done about it, for the log. */
  warning: string;
}

/**
 * What makes a row that was edited by hand usable again, if anything must. Left as it is, such a row would make every
 * turn of its session fail. Fields that Hawser does not know are not checked.
 * `canName` is for a store in which not every text can name a transcript.
 */
export function mendRow(
  key: string,
  row: Row,
  now: number,
  canName: (transcript: string) => boolean = () => true,
): Mend | undefined {
  if (!isText(row.sessionId) || row.sessionId === "" || !canName(`${row.sessionId}.jsonl`)) {
    return {
      change: { key, remove: true },
      warning: `The row ${key} was deleted or has no usable sessionId, so its next message begins a fresh session.`,
    };
  }
  let patch: RowPatch | undefined;
  for (const field in row) {
    if (CHECK_OF.get(field)?.(row[field as keyof Row]) === false) patch = { ...patch, [field]: null };
  }
  if (isText(row.sessionFile) && !canName(transcriptName(row))) patch = { ...patch, sessionFile: null };
  // The present time keeps the session from being cleaned up as stale.
  if (!isNumber(row.updatedAt)) patch = { ...patch, updatedAt: now };
  if (!patch) return undefined;
  const fields = Object.keys(patch).map(
    (field) => `${field} (${JSON.stringify(row[field as keyof Row]) ?? "missing"})`,
  );
  return {
    change: { key, patch },
    warning: `The row ${key} had values that cannot be used, and were reset: ${fields.join(", ")}.`,
  };
}
