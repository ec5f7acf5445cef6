import { log, select } from "@clack/prompts";
import { type OllamaModel, ollamaModels, ollamaWindow } from "../../agent/provider/ollama.ts";
import { WELL_KNOWN } from "../../agent/providers.ts";
import { SECOND, systemClock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { oneLine } from "../output.ts";
import type { ModelChoice } from "./model.ts";
import { answerTo, askModelId } from "./prompts.ts";

const PATIENCE = 10 * SECOND;
const USUAL_ADDRESS = WELL_KNOWN.ollama!.baseUrl!;

export async function askOllamaModel(): Promise<ModelChoice> {
  const address = addressIn(process.env.OLLAMA_HOST);
  const baseUrl = address === USUAL_ADDRESS ? undefined : address;
  const model = await chooseInstalled(address);
  if (!model) return { id: await askModelId(), settings: baseUrl ? { baseUrl } : undefined };
  await tellRealWindow(address, model);
  const { id, window, capabilities } = model;
  const input = capabilities?.includes("vision") ? (["text", "image"] as const) : undefined;
  return { id, settings: { baseUrl, models: [{ id, contextWindow: window, input: input && [...input] }] } };
}

/** Ollama's own variable may lack the scheme, the host or the port. */
function addressIn(variable = ""): string {
  const typed = variable.trim().replace(/^(?=:\d|$)/, "127.0.0.1");
  const address = typed.includes("://") ? typed : `http://${typed}${/:\d+\/?$/.test(typed) ? "" : ":11434"}`;
  // These two mean "listen everywhere".
  return `${address.replace(/\/\/(0\.0\.0\.0|\[::\])/, "//127.0.0.1").replace(/(\/v1)?\/*$/, "")}/v1`;
}

/** Undefined if the id is to be typed. */
async function chooseInstalled(baseUrl: string): Promise<OllamaModel | undefined> {
  for (;;) {
    try {
      const models = await ollamaModels({ baseUrl }, AbortSignal.timeout(PATIENCE));
      if (models.length > 0)
        return answerTo(select({ message: "Which of Ollama's models?", options: models.map(optionOf) }));
      log.warn("Ollama has no chat model yet. Get one with `ollama pull`.");
    } catch (error) {
      log.warn(`Ollama does not answer (${oneLine(messageOf(error))}). Start it with \`ollama serve\`.`);
    }
    const options = [
      { value: true, label: "Look again" },
      { value: false, label: "Type a model's id" },
    ];
    if (!(await answerTo(select({ message: "What now?", options })))) return undefined;
  }
}

function optionOf(model: OllamaModel): { value: OllamaModel; label: string; hint?: string } {
  const { id, window, capabilities = [] } = model;
  const facts = [
    window && `up to ${count(window)} tokens`,
    ...["tools", "vision"].filter((each) => capabilities.includes(each)),
  ];
  return { value: model, label: oneLine(id), hint: facts.filter(Boolean).join(", ") || undefined };
}

async function tellRealWindow(baseUrl: string, model: OllamaModel): Promise<void> {
  log.step("Loading it, to see what window Ollama gives it…");
  const real = await ollamaWindow({ baseUrl }, model, systemClock)();
  if (!real) return log.warn("Ollama could not load it. Hawser will ask again when it runs.");
  const advice = real < (model.window ?? 0) ? " For more, start Ollama with OLLAMA_CONTEXT_LENGTH." : "";
  log.info(`Its window is ${count(real)} tokens.${advice}`);
}
