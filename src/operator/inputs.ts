import { z } from "zod";
import { account } from "../config/fields.ts";

/** A session's key. `agent:<agentId>:` may be left off. */
const key = z.string().min(1).max(2000);
const amount = z.int().min(0);
const nothing = z.strictObject({});
/** With the id of an earlier session, that one. */
const sessionRef = { key, sessionId: z.string().optional() };

/** What each of the operator's methods takes. */
export const OPERATOR_INPUTS = {
  status: nothing,
  sessions: z.strictObject({
    /** Words that are each part of a key, a title, a name or an account. Case and accents do not count. */
    search: z.string().max(200).optional(),
    activeMinutes: z.number().positive().optional(),
    offset: amount.optional(),
    /** Absent: all. */
    limit: amount.optional(),
  }),
  session: z.strictObject({ key }),
  transcript: z.strictObject({
    ...sessionRef,
    /** The `next` of the page before. */
    before: z.string().optional(),
    limit: z.int().min(1).max(500).optional(),
  }),
  export: z.strictObject({
    ...sessionRef,
    /** Asks for the export in parts: 0 for the first, and then the `next` of the part before. */
    skip: amount.optional(),
  }),
  reset: z.strictObject({ key }),
  delete: z.strictObject({ key }),
  cleanup: z.strictObject({
    dryRun: z.boolean().optional(),
    enforce: z.boolean().optional(),
    fixDmScope: z.boolean().optional(),
    activeKeys: z.array(key).optional(),
  }),
  progress: nothing,
  pairings: nothing,
  approve: z.strictObject({ code: z.string().trim().min(1).max(100), owner: z.boolean().optional() }),
  revoke: z.strictObject({ account }),
  unlink: z.strictObject({ account }),
  audit: nothing,
};

export type Method = keyof typeof OPERATOR_INPUTS;
export type Input<Name extends Method> = z.output<(typeof OPERATOR_INPUTS)[Name]>;
