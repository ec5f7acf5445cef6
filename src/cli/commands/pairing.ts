import { formatDuration, formatTime } from "../../base/times.ts";
import { DEFAULT_ACCOUNT } from "../../config/bots.ts";
import { findRequest } from "../../operator/pairing.ts";
import { requireConsent } from "../confirm.ts";
import { ask, operate } from "../operate.ts";
import { oneLine, print, printJson } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";
import { table } from "../table.ts";

export async function list(options: CommonOptions): Promise<void> {
  const setup = loadSetup(options);
  const { pending, approved } = await ask(setup, "read", "pairings", {});
  if (options.json) return printJson({ pending, approved });
  const waiting = pending.map((request) => [
    request.code,
    who(request),
    `in ${formatDuration(request.expiresAt - Date.now())}`,
  ]);
  const admitted = approved.map((approval) => [
    who(approval),
    formatTime(approval.approvedAt, setup.config.session.timezone),
    approval.madeOwner ? "yes" : "no",
  ]);
  print(table(["CODE", "WAITING", "EXPIRES"], waiting) || "Nobody is waiting for approval.");
  if (admitted.length > 0) print("", table(["APPROVED", "SINCE", "AS OWNER"], admitted));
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
        "it will read the owner's history and private files, and can do all that the owner can.",
      options,
    );
  }
  await operate(setup, "write", async (call, isRunning) => {
    const approval = await call("approve", { code, owner });
    if (options.json) return printJson(approval);
    print(
      `Approved ${who(approval)}${owner ? ", and joined it to the owner's conversation" : ""}.`,
      !isRunning && "They will be told when the gateway starts.",
    );
  });
}

export async function revoke(account: string, options: CommonOptions): Promise<void> {
  const result = await ask(loadSetup(options), "write", "revoke", { account });
  if (options.json) return printJson(result);
  print(
    `Revoked ${result.account}.`,
    result.unlinked.length > 0 && `No longer the owner's: ${result.unlinked.join(", ")}.`,
    result.undocked && "The dock that sent replies there is cleared.",
    result.stillAdmitted && "It can still write: it is the owner's, is in allowFrom, or the bot's DMs are open.",
  );
}

function who({ account, accountId, name }: { account: string; accountId: string; name?: string }): string {
  return oneLine(`${account}${name ? ` (${name})` : ""}${accountId === DEFAULT_ACCOUNT ? "" : ` on bot ${accountId}`}`);
}
