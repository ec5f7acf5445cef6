// Commands on one session.
import { excerpt, plural } from "../../base/text.ts";
import { formatDuration, formatTime } from "../../base/times.ts";
import { ask, operate } from "../operate.ts";
import { print, printJson } from "../output.ts";
import { contextUse } from "../session-table.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";
import { table } from "../table.ts";

const MESSAGES_SHOWN = 10;

export async function show(key: string, options: CommonOptions): Promise<void> {
  const setup = loadSetup(options);
  const session = await ask(setup, "read", "session", { key });
  if (options.json) return printJson(session);
  const { context, nextReset, earlier, transcript } = session;
  const time = (at: number): string => formatTime(at, setup.config.session.timezone);
  const facts = [
    ["Key", session.key],
    ["Session", session.sessionId],
    ["Name", session.name],
    ["Title", session.label],
    ["Updated", `${formatDuration(session.ageMs)} ago`],
    ["Model", context.model],
    ["Context", `${contextUse(context.used, context.window)}${context.estimated ? ", estimated" : ""}`],
    ["Route", session.route],
    ["Dock", session.dock ?? "none"],
    ["Next reset", nextReset ? `${time(nextReset.at)} (${nextReset.reason})` : "none"],
    ["Queued", String(session.queued)],
  ];
  print(
    table(
      [],
      facts.filter(([, value]) => value),
    ),
  );
  if (earlier.length > 0) {
    const rows = earlier.map(({ sessionId, startedAt, label, preview }) => [
      sessionId,
      time(startedAt),
      label ?? preview,
    ]);
    print("", table(["EARLIER SESSION", "BEGAN", "ABOUT"], rows));
  }
  const latest = transcript.messages.slice(-MESSAGES_SHOWN).map(({ role, text }) => [role, excerpt(text, 100)]);
  if (latest.length > 0) print("", table(["FROM", "LATEST MESSAGES"], latest));
}

export async function reset(key: string, options: CommonOptions): Promise<void> {
  const result = await ask(loadSetup(options), "write", "reset", { key });
  if (options.json) printJson(result);
  else print(`${result.key} has a new session, ${result.sessionId}. /resume in its chat goes back.`);
}

export async function remove(key: string, options: CommonOptions): Promise<void> {
  const result = await ask(loadSetup(options), "write", "delete", { key });
  if (options.json) printJson(result);
  else print(`Deleted ${result.key} and erased ${plural(result.transcriptsErased, "transcript")}.`);
}

export async function exportOne(key: string, options: CommonOptions & { session?: string }): Promise<void> {
  await operate(loadSetup(options), "read", async (call) => {
    const parts: string[] = [];
    let part = await call("export", { key, sessionId: options.session, skip: 0 });
    while (part.next !== undefined) {
      // `print` ends each part with the line break that is cut here.
      if (options.json) parts.push(part.markdown);
      else print(part.markdown.slice(0, -1));
      // The id keeps the parts in one session, even if it is reset meanwhile.
      part = await call("export", { key, sessionId: part.sessionId, skip: part.next });
    }
    if (options.json) printJson({ ...part, markdown: parts.join("") + part.markdown });
    else print(part.markdown.trimEnd());
  });
}
