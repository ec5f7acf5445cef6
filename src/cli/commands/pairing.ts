import { formatDuration, formatTime } from "../../base/times.ts";
import { DEFAULT_ACCOUNT } from "../../config/bots.ts";
import { sameAccount } from "../../identity/links.ts";
import { OWNER } from "../../identity/people.ts";
import { findRequest, type Revocation } from "../../operator/pairing.ts";
import { requireConsent } from "../confirm.ts";
import { ask, operate } from "../operate.ts";
import { oneLine, print, printJson } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";
import { table } from "../table.ts";

export async function list(options: CommonOptions): Promise<void> {
  const setup = loadSetup(options);
  const { pending, approved, linked } = await ask(setup, "read", "pairings", {});
  if (options.json) return printJson({ pending, approved, linked });
  const waiting = pending.map((request) => [
    request.code,
    who(request),
    `in ${formatDuration(request.expiresAt - Date.now())}`,
  ]);
  const admitted = approved.map((approval) => [
    who(approval),
    formatTime(approval.approvedAt, setup.config.session.timezone),
    linked.some(({ account, personId }) => personId === OWNER && sameAccount(account, approval.account)) ? "yes" : "no",
  ]);
  print(table(["CODE", "WAITING", "EXPIRES"], waiting) || "Nobody is waiting for approval.");
  if (admitted.length > 0) print("", table(["APPROVED", "SINCE", "AS OWNER"], admitted));
  const links = linked.map(({ account, personId, broughtBy, suspended }) => [
    account,
    suspended ? `${personId} (suspended)` : personId,
    broughtBy.join(" or ") || null,
  ]);
  if (links.length > 0) print("", table(["LINKED", "PERSON", "BROUGHT IN BY"], links));
}

export async function approve(
  code: string,
  options: CommonOptions & { owner?: boolean; yes?: boolean },
): Promise<void> {
  const setup = loadSetup(options);
  const { owner } = options;
  if (owner) {
    const request = findRequest((await ask(setup, "read", "pairings", {})).pending, code);
    const linked = request.accounts.filter((account) => account !== request.account);
    await requireConsent(
      `--owner joins ${who(request)}${linked.map((account) => ` and ${account}`).join("")} to the owner's conversation: ` +
        "that account will read the owner's history and private files, and can do all that the owner can.",
      options,
    );
  }
  await operate(setup, "write", async (call, isRunning) => {
    const approval = await call("approve", { code, owner });
    if (options.json) return printJson(approval);
    print(
      `Approved ${who(approval)}${owner ? ", and joined it to the owner's conversation" : ""}.`,
      (approval.madeOwner?.length ?? 0) > 1 && oneLine(`Now the owner's: ${approval.madeOwner!.join(", ")}.`),
      !isRunning && "They will be told when the gateway starts.",
    );
  });
}

export async function revoke(account: string, options: CommonOptions): Promise<void> {
  report("Revoked", await ask(loadSetup(options), "write", "revoke", { account }), options);
}

export async function unlink(account: string, options: CommonOptions): Promise<void> {
  report("Ended the links of", await ask(loadSetup(options), "write", "unlink", { account }), options);
}

function report(action: string, result: Revocation, { json }: CommonOptions): void {
  if (json) return printJson(result);
  print(
    `${action} ${result.account}.`,
    result.unlinked.length > 0 && oneLine(`No longer linked: ${result.unlinked.join(", ")}.`),
    result.undocked && "The dock that sent replies there is cleared.",
    result.inConfig && "The config still lists it in owner or session.identityLinks. Remove it there.",
    result.stillAdmitted &&
      "It can still write: it is the owner's, approved or in allowFrom, or the bot's DMs are open.",
  );
}

function who({ account, accountId, name }: { account: string; accountId: string; name?: string }): string {
  return oneLine(`${account}${name ? ` (${name})` : ""}${accountId === DEFAULT_ACCOUNT ? "" : ` on bot ${accountId}`}`);
}
