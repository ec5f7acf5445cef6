// A call that needs approval gets a result that says so. The question is stored and sent with the turn's commit.
import { isDeepStrictEqual } from "node:util";
import { inputAsJson } from "../agent/tools.ts";
import { newCode } from "../base/ids.ts";
import { count } from "../base/text.ts";
import type { Address } from "../channel/envelope.ts";
import { typed } from "../commands/answer.ts";
import { accountOf } from "../config/account.ts";
import { type Content, notice, outboxItem } from "../delivery/delivery.ts";
import { followDock } from "../delivery/routes.ts";
import type { Language } from "../language/language.ts";
import { lines, verbatim } from "../language/phrase.ts";
import type { Needs } from "../services.ts";
import { insideLabel } from "../sessions/labels.ts";
import { textOf, type TranscriptMessage } from "../sessions/transcript.ts";
import type { Run } from "../turn/run.ts";
import type { Call, ToolResult } from "../turn/step-log.ts";
import { valueResult } from "../turn/tool-results.ts";
import { type Approval, approvalsIn, type HeldCall, isOpen, openApprovalsOf } from "./approval.ts";
import { words } from "./messages/index.ts";
import { slipFor } from "./named-tools.ts";
import { askedAt, causersOf, namedApprover, type RightsNeeds } from "./rights.ts";

export type AskingNeeds = RightsNeeds & Needs<"store" | "clock" | "languages" | "log">;

const MAX_OPEN = 20;
// A person must be able to read all that they agree to.
const MAX_INPUT_LENGTH = 12_000;

export const WAITING =
  "This call needs a person's approval, and they are being asked. It has not run. Do not call it again now: a system " +
  "message will tell you their answer. Unless one says that it was approved, it never runs. The question may lapse " +
  "with no such message, so do call it again if you are asked to later.";

export function isHeldForApproval(result: TranscriptMessage): boolean {
  return textOf(result) === WAITING;
}

/** The result that a call gets in place of running. */
export function holdForApproval(run: Run, services: AskingNeeds, { part }: Call, parsedInput: unknown): ToolResult {
  const json = inputAsJson(parsedInput);
  const call = { part, input: isDeepStrictEqual(json, part.arguments) ? undefined : json };
  const deny = (reason: string): ToolResult =>
    valueResult(call.part, `This call needs a person's approval, and ${reason}. It was denied and did not run.`, true);
  const slip = slipFor(services.config, part.name, run.tools);
  if (slip) {
    services.log.error(`A call was denied: approvals.${slip} names no tool. Did you mean "${part.name}"?`);
    return deny("the bot's config does not say clearly who may give it");
  }
  const question = questionOf(run, services, call);
  const address = askedAt(services, question);
  const { store, channels } = services;
  const isReachable =
    address && (channels.on(address.channel).length > 0 || (store.isShared && channels.isKnown(address)));
  if (!isReachable) return deny("there is nobody to ask");
  if (showInput(call).length > MAX_INPUT_LENGTH)
    return deny(`its input passes the ${count(MAX_INPUT_LENGTH)} characters that can be shown to them`);

  // A model that repeats a waiting call must not cause a second question, or the tool could be approved twice.
  const { row } = run.session;
  const stored = (row.approvals ?? []).flatMap((id) => approvalsIn(services.store).get(id) ?? []);
  const waiting = [
    ...stored.filter((each) =>
      each.isAnswered ? each.id !== run.job.decision?.id : isOpen(each, row, services.clock.now()),
    ),
    ...heldIn(run, services),
  ];
  const twin = waiting.find((each) => isSameQuestion(each, question));
  if (!twin && new Set(waiting.map(({ id }) => id)).size >= MAX_OPEN)
    return deny(`${MAX_OPEN} others are waiting already`);
  return { ...valueResult(call.part, WAITING), approval: { id: twin?.id ?? newCode(), input: call.input } };
}

/** Puts the turn's questions into its commit, after its answer. */
export function askForApprovals(run: Run, services: AskingNeeds): Promise<void> | undefined {
  if (!run.steps.question || !run.steps.calls.some(({ result }) => result?.approval)) return undefined;
  return ask(run, services);
}

async function ask(run: Run, services: AskingNeeds): Promise<void> {
  const { session, draft, replies } = run;
  const { store, directory, channels, languages } = services;
  const approvals = approvalsIn(store);
  const ids = (session.row.approvals ?? []).filter((id) => approvals.get(id));
  for (const approval of new Map(heldIn(run, services).map((each) => [each.id, each])).values()) {
    const { id, call } = approval;
    const isNew = !session.row.approvals?.includes(id);
    if (isNew) {
      ids.push(id);
      draft.changes.records.push(approvals.set(id, approval));
    }
    const approver = namedApprover(services, call.part.name);
    if (!approver) {
      // An earlier question may have scrolled out of sight, so it is shown again.
      const isStillOpen = isNew || openApprovalsOf(services, session.row).some((open) => open.id === id);
      if (isStillOpen) replies.sendAnswer(await questionText(approval, run.language));
      continue;
    }
    if (isNew) {
      const route = followDock(directory, channels, { to: approver, botId: channels.get(approver)?.adapter.botId });
      draft.changes.enqueue.push(outboxItem(route, await questionText(approval, languages.at(approver), approver)));
    }
    if (!run.job.task)
      replies.sendAnswer(notice(await run.language.say(words("askedOthers", { tool: call.part.name }))));
  }
  session.update({ approvals: ids });
}

function heldIn(run: Run, services: AskingNeeds): Approval[] {
  return run.steps.calls.flatMap(({ part, isParsed, result }) => {
    if (!result?.approval) return [];
    const { id, input } = result.approval;
    return { id, askedAt: services.clock.now(), ...questionOf(run, services, { part, isParsed, input }) };
  });
}

function questionOf(
  { job }: Run,
  services: AskingNeeds,
  call: HeldCall,
): Pick<Approval, "call" | "cause" | "causedBy"> {
  const { id, origin, senderName, senderKind, chatName, parentChatId, locale, private: isPrivate } = job.envelope;
  const envelope = { id, origin, text: "", senderName, senderKind, chatName, parentChatId, locale, private: isPrivate };
  const cause = { envelope, botId: job.botId, key: job.key, task: job.task };
  return { call, cause, causedBy: causersOf(services, cause) };
}

function isSameQuestion(one: Pick<Approval, "call" | "causedBy">, other: Pick<Approval, "call" | "causedBy">): boolean {
  const [first, second] = [one.call.part, other.call.part];
  const isSameCall = first.name === second.name && isDeepStrictEqual(first.arguments, second.arguments);
  return isSameCall && one.causedBy.some((account) => other.causedBy.includes(account));
}

async function questionText({ id, call, cause }: Approval, language: Language, approver?: Address): Promise<Content> {
  const { origin, senderName } = cause.envelope;
  const tool = call.part.name;
  const who = senderName ? `${insideLabel(senderName)} (${accountOf(origin)})` : accountOf(origin);
  const heading = approver ? words("questionForOthers", { tool, who }) : words("question", { tool });
  return notice(await language.say(lines(heading, verbatim(showInput(call)), words("lasts"))), [
    { label: await language.say(words("approve")), send: await language.say(typed("approve", id)) },
    { label: await language.say(words("deny")), send: await language.say(typed("deny", id)) },
  ]);
}

/** Characters that hide or reorder text are written as escapes, so that what is shown is what will run. */
export function showInput({ part, input = part.arguments }: HeldCall): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(input, null, 2).replace(
    /[\p{Cf}\p{Default_Ignorable_Code_Point}\u007F-\u009F\u2028\u2029]/gu,
    (hidden) => hidden.split("").map(escaped).join(""),
  );
}
