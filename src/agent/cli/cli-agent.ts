import { LRUCache } from "lru-cache";
import { HawserError } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { CliBackendConfig } from "../../config/schema.ts";
import { type Agent, type Model, ResumeExpiredError, type Turn } from "../agent.ts";
import { readOutput, saysConversationIsGone } from "./output.ts";
import { promptOf } from "./prompt.ts";
import { runProgram } from "./run-program.ts";

/** It becomes an argument, so it may not look like a flag. */
const RESUME_ID = /^\w[\x21-\x7e]{0,255}$/;

/** The model id that leaves the choice to the program. */
const PROGRAMS_OWN_MODEL = "default";

/** An agent that runs a program once a turn. Given `resumeArgs`, the program keeps the history. */
export function cliAgent(backend: CliBackendConfig): Agent {
  // By resume id. A conversation that is forgotten here is only told again.
  const systemPromptsGiven = new LRUCache<string, string>({ max: 100 });

  return async (turn) => {
    const { model, system } = turn;
    const resumed = backend.resumeArgs && turn.resumeId;
    if (resumed && !RESUME_ID.test(resumed)) throw new ResumeExpiredError("The resume id is not usable.");
    const withSystem = !resumed || systemPromptsGiven.get(resumed) !== system;
    const prompt = promptOf(turn, { isResumed: Boolean(resumed), withSystem });
    const args = argumentsOf(backend, model, resumed);
    const isArgument = backend.input === "arg";
    if (isArgument) args.push(prompt.replaceAll("\0", ""));

    const { fault, stdout, stderr } = await runProgram(backend.command!, args, isArgument ? "" : prompt, turn.signal);
    const { text, sessionId = resumed, usage, error } = readOutput(stdout, backend);
    if (fault || error) {
      const cause = (error ?? (stderr.trim() || stdout.trim())).slice(-2000);
      if (resumed && saysConversationIsGone(`${cause}\n${stderr}`)) throw new ResumeExpiredError(cause);
      const lastWords = excerpt(cause.split("\n").slice(-3).join("\n"), 400);
      throw new HawserError("model-failed", `${model.ref} failed (${fault ?? "its own report"}): ${lastWords}`);
    }
    if (text === undefined) {
      const expected = `${backend.output ?? "json"} with a "result"`;
      throw new HawserError("model-failed", `${model.ref} printed no ${expected}: ${excerpt(stdout || stderr, 200)}`);
    }

    const resumeId = backend.resumeArgs && sessionId && RESUME_ID.test(sessionId) ? sessionId : undefined;
    if (resumeId) systemPromptsGiven.set(resumeId, system);
    return { text: text + unreadFiles(turn), usage, resumeId };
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
