// Ollama cuts a request that is too long and does not say so. Its window depends on the server's settings and memory.
import { type Clock, MINUTE } from "../../base/clock.ts";
import { within } from "../../base/deadline.ts";
import type { Model } from "../agent.ts";
import type { Provider } from "../providers.ts";
import { boundedFetch } from "./http.ts";

/** The default of the versions whose `/api/ps` names no window. */
const OLD_DEFAULT_WINDOW = 4096;
/** The server may be restarted with another setting. */
const ASK_AGAIN_AFTER = 5 * MINUTE;
/** Long enough to load a large model. */
const PATIENCE = 2 * MINUTE;

interface Running {
  name: string;
  context_length?: number;
}

interface Shown {
  parameters?: string;
  capabilities?: string[];
  model_info?: Record<string, unknown>;
  /** Set for a model that runs in Ollama's cloud, which has its full window. */
  remote_host?: string;
}

type Server = Pick<Provider, "baseUrl" | "apiKey">;

export interface OllamaModel {
  id: string;
  /** The most that it was trained for. The server may give it less. */
  window: number | undefined;
  /** Such as `completion`, `tools` and `vision`. Old servers name none. */
  capabilities: string[] | undefined;
}

type Call = <Answer>(path: string, signal: AbortSignal, body?: object) => Promise<Answer>;

function callerOf({ baseUrl, apiKey }: Server): Call {
  const root = baseUrl?.replace(/(\/v1)?\/*$/, "");
  const headers: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  return async <Answer>(path: string, signal: AbortSignal, body?: object): Promise<Answer> => {
    const init = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
    const response = await boundedFetch(`${root}/api/${path}`, init);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return (await response.json()) as Answer;
  };
}

function trainedWindow({ model_info = {} }: Shown): number | undefined {
  return Number(model_info[`${String(model_info["general.architecture"])}.context_length`]) || undefined;
}

/** The installed models that can chat. None is loaded. */
export async function ollamaModels(server: Server, signal: AbortSignal): Promise<OllamaModel[]> {
  const call = callerOf(server);
  const { models } = await call<{ models: { name: string }[] }>("tags", signal);
  const described = models.map(async ({ name }): Promise<OllamaModel> => {
    const shown = await call<Shown>("show", signal, { model: name }).catch((): Shown => ({}));
    return { id: name, window: trainedWindow(shown), capabilities: shown.capabilities };
  });
  return (await Promise.all(described)).filter(({ capabilities }) => capabilities?.includes("completion") ?? true);
}

export function ollamaWindow(
  server: Server,
  { id }: Pick<Model, "id">,
  clock: Clock,
): () => Promise<number | undefined> {
  const call = callerOf(server);
  const names = [id.toLowerCase(), `${id.toLowerCase()}:latest`];

  async function running(signal: AbortSignal): Promise<Running | undefined> {
    const { models } = await call<{ models: Running[] }>("ps", signal);
    return models.find(({ name }) => names.includes(name.toLowerCase()));
  }

  async function ask(signal: AbortSignal): Promise<number | undefined> {
    const shown = await call<Shown>("show", signal, { model: id });
    const { parameters = "", remote_host } = shown;
    const trained = trainedWindow(shown);
    if (remote_host || /[:-]cloud$/.test(id)) return trained;
    // A request with no prompt loads the model as ours will, even if another program runs it with another window.
    await call("generate", signal, { model: id, stream: false });
    const set = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]) || OLD_DEFAULT_WINDOW;
    return (await running(signal))?.context_length ?? Math.min(set, trained ?? set);
  }

  let last: { window: Promise<number | undefined>; until: number } | undefined;
  return () => {
    if (last && clock.now() < last.until) return last.window;
    const controller = new AbortController();
    const window = within(clock, PATIENCE, ask(controller.signal), () => {
      controller.abort();
      return undefined;
    }).catch(() => (last = undefined));
    last = { window, until: clock.now() + ASK_AGAIN_AFTER };
    return window;
  };
}
