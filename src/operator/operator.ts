import { HawserError } from "../base/errors.ts";
import { parseWith } from "../config/parse.ts";
import type { Pairing } from "../identity/directory.ts";
import type { Services } from "../services.ts";
import { auditAccess } from "./audit-access.ts";
import { auditConfig } from "./audit-config.ts";
import { cleanUp, type CleanupReport } from "./cleanup.ts";
import { type AuditReport, auditReport } from "./finding.ts";
import { type Input, type Method, OPERATOR_INPUTS } from "./inputs.ts";
import { listSessions, type SessionList } from "./listing.ts";
import {
  approvePairing,
  listPairings,
  type Pairings,
  type Revocation,
  removeAccount,
  revokePairing,
} from "./pairing.ts";
import { type DeleteResult, deleteSession, type ResetResult, resetSession } from "./session-changes.ts";
import {
  describeSession,
  type ExportedSession,
  exportSession,
  readTranscript,
  type SessionDetail,
  type TranscriptPage,
} from "./session-detail.ts";
import { readStatus, type Status } from "./status.ts";

export type Output<Name extends Method> = Awaited<ReturnType<Operator[Name]>>;

/** All that an operator can see and do, as JSON in and JSON out. The gateway may be running or only opened. */
export class Operator {
  #progress: string | null = null;

  constructor(private readonly services: Services) {}

  /** For a method and an input that come from outside. */
  async call(method: string, input: unknown): Promise<unknown> {
    if (!Object.hasOwn(OPERATOR_INPUTS, method)) throw new HawserError("not-found", `There is no method "${method}".`);
    const checked = parseWith(OPERATOR_INPUTS[method as Method], input ?? {}, `The input of ${method}`);
    return this[method as Method](checked as never);
  }

  status(): Promise<Status> {
    return readStatus(this.services);
  }

  sessions(query: Input<"sessions"> = {}): Promise<SessionList> {
    return listSessions(this.services, query);
  }

  session({ key }: Input<"session">): Promise<SessionDetail> {
    return describeSession(this.services, key);
  }

  /** Pages from the end. */
  transcript(input: Input<"transcript">): Promise<TranscriptPage> {
    return readTranscript(this.services, input);
  }

  export(input: Input<"export">): Promise<ExportedSession> {
    return exportSession(this.services, input);
  }

  /** As `/reset` does. Resolves when it is done. */
  reset({ key }: Input<"reset">): Promise<ResetResult> {
    return resetSession(this.services, key);
  }

  delete({ key }: Input<"delete">): Promise<DeleteResult> {
    return deleteSession(this.services, key);
  }

  cleanup(input: Input<"cleanup"> = {}): Promise<CleanupReport> {
    const onProgress = (progress: string): void => void (this.#progress = progress);
    return cleanUp(this.services, { ...input, onProgress }).finally(() => (this.#progress = null));
  }

  /** How far a cleanup has come, if one is under way. */
  async progress(): Promise<{ progress: string | null }> {
    return { progress: this.#progress };
  }

  async pairings(): Promise<Pairings> {
    return listPairings(this.services);
  }

  /** With `owner` it joins the account to the owner's conversation, so ask first. */
  approve(input: Input<"approve">): Promise<Pairing> {
    return approvePairing(this.services, input);
  }

  revoke(input: Input<"revoke">): Promise<Revocation> {
    return revokePairing(this.services, input);
  }

  /** Like `revoke`, but an approval stays. */
  unlink({ account }: Input<"unlink">): Promise<Revocation> {
    return removeAccount(this.services, account);
  }

  /** File modes are the CLI's to check, since only it knows where the config is. */
  async audit(): Promise<AuditReport> {
    return auditReport([...auditAccess(this.services), ...auditConfig(this.services.config)]);
  }
}
