import { type GatewayTurn, type Model, RUN_MODEL_LOOP, SAY } from "../agent/agent.ts";
import type { ModelMessage } from "../agent/model-messages.ts";
import { readResult } from "../agent/read-result.ts";
import { NO_TOOLS } from "../agent/tools.ts";
import { textIn, textPart } from "../base/parts.ts";
import { NO_STATE } from "../state/schemas.ts";
import { type CallNeeds, spawner, withAgent } from "./agent-call.ts";
import type { Run } from "./run.ts";

export type SummaryNeeds = CallNeeds;

/** A turn of the kind `compact`. It has no tools, files or steps, and nobody sees it being written. */
export function askForSummary(
  run: Run,
  services: CallNeeds,
  model: Model,
  system: string,
  text: string,
): Promise<string> {
  const { job, session, spending } = run;
  const modelMessages: ModelMessage[] = [{ role: "user", content: [textPart(text)] }];
  const ask = (): Promise<string> =>
    withAgent(run, services, model, async ({ agent, cancellation, deadline }) => {
      const turn: GatewayTurn = {
        messages: [{ role: "user", content: text }],
        modelMessages,
        text,
        system,
        kind: "compact",
        model,
        thinking: "off",
        tools: NO_TOOLS,
        attachments: [],
        origin: job.envelope.origin,
        session: { key: session.key, id: session.id },
        state: run.state?.view ?? NO_STATE,
        attempt: job.attempts,
        streaming: false,
        knownMessages: 0,
        signal: cancellation.signal,
        reportUsage: (usage) => spending.add(usage, true),
        step: async (_name, work) => work(),
        reply: async () => {},
        spawn: spawner(run, services),
        [SAY]: (phrase) => run.language.say(phrase),
        async [RUN_MODEL_LOOP](client) {
          const request = { system, messages: modelMessages, tools: [], thinking: "off", streaming: false } as const;
          const { content, usage } = await client.ask({ ...request, cancellation, deadline, onText() {} });
          return { text: textIn(content), usage };
        },
      };
      return (await readResult(await agent(turn), { model, cancellation, onUsage: turn.reportUsage })).text;
    });
  return run.timeLimit.pausedFor(ask);
}
