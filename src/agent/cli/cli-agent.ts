import { LRUCache } from "lru-cache";
import type { Secrets } from "../../base/log.ts";
import { excerpt } from "../../base/text.ts";
import type { CliBackendConfig } from "../../config/schema.ts";
import { type Agent, type Model, ResumeExpiredError, type Turn } from "../agent.ts";
import { ModelError } from "../model-error.ts";
import { environmentFor } from "./environment.ts";
import { readOutput, saysConversationIsGone } from "./output.ts";
import { promptOf } from "./prompt.ts";
import { readResumePoint, usageBetween, writeResumePoint } from "./resume-point.ts";
import { runProgram } from "./run-program.ts";

/** The model id that leaves the choice to the program. */
const PROGRAMS_OWN_MODEL = "default";

/** An agent that runs a program once a turn. Given `resumeArgs`, the program keeps the history. */
export function cliAgent(backend: CliBackendConfig, secrets: Secrets): Agent {
  const command = backend.command!;
  // The last system prompt of each conversation, by its id. One that has been dropped from here is sent again.
  const systemPromptsGiven = new LRUCache<string, string>({ max: 100 });

  return async (turn) => {
    const { model, system, signal } = turn;
    const stored = backend.resumeArgs && turn.resumeId;
    const resumed = stored ? readResumePoint(stored) : undefined;
    if (stored && !resumed) throw new ResumeExpiredError("The resume id is not usable.");
    const withSystem = !resumed || systemPromptsGiven.get(resumed.id) !== system;
    const prompt = promptOf(turn, { isResumed: Boolean(resumed), withSystem, command });
    const args = argumentsOf(backend, model, resumed?.id);
    const isArgument = backend.input === "arg";
    if (isArgument) args.push(prompt);

    const env = environmentFor(process.env, secrets, backend.keepEnv);
    const { fault, stdout, stderr } = await runProgram(command, args, { stdin: isArgument ? "" : prompt, env, signal });
    const { text, sessionId = resumed?.id ?? "", usage, error } = readOutput(stdout, backend);
    // A program may have acted before it failed, so no failure counts as an outage, which could be retried.
    if (fault || error) {
      const cause = secrets.redact(error ?? (stderr.trim() || stdout.trim())).slice(-2000);
      if (resumed && saysConversationIsGone(`${cause}\n${stderr}`)) throw new ResumeExpiredError(cause);
      const lastWords = excerpt(cause.split("\n").slice(-3).join("\n"), 400);
      throw new ModelError("account", `${model.ref} failed (${fault ?? "its own report"}): ${lastWords}`);
    }
    if (text === undefined) {
      const expected = `${backend.output ?? "json"} with a "result"`;
      const printed = excerpt(secrets.redact(stdout || stderr), 200);
      throw new ModelError("account", `${model.ref} printed no ${expected}: ${printed}`);
    }

    const countsConversation = backend.usage === "conversation";
    const reached = { id: sessionId, totals: countsConversation ? (usage ?? resumed?.totals) : undefined };
    const resumeId = backend.resumeArgs && writeResumePoint(reached);
    if (resumeId) systemPromptsGiven.set(sessionId, system);
    return {
      text: text + unreadFiles(turn),
      usage: usage && countsConversation ? usageBetween(resumed, reached) : usage,
      resumeId,
    };
  };
}

function argumentsOf({ args = [], resumeArgs, modelArg }: CliBackendConfig, { id }: Model, resumed?: string): string[] {
  const own = resumed ? resumeArgs!.map((arg) => arg.split("{sessionId}").join(resumed)) : args;
  return [...own, ...(modelArg && id !== PROGRAMS_OWN_MODEL ? [modelArg, id] : [])];
}

function unreadFiles({ attachments, model }: Turn): string {
  const names = attachments.map(({ name }) => excerpt(name)).join(", ");
  return names && `\n\n(${model.ref} takes no attachments, so it did not see: ${names})`;
}
