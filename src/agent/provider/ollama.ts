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
  model_info?: Record<string, unknown>;
  /** Set for a model that runs in Ollama's cloud, which has its full window. */
  remote_host?: string;
}

export function ollamaWindow(provider: Provider, { id }: Model, clock: Clock): () => Promise<number | undefined> {
  const root = provider.baseUrl?.replace(/(\/v1)?\/*$/, "");
  const headers: Record<string, string> = provider.apiKey ? { authorization: `Bearer ${provider.apiKey}` } : {};
  const names = [id.toLowerCase(), `${id.toLowerCase()}:latest`];

  async function call<Answer>(path: string, signal: AbortSignal, body?: object): Promise<Answer> {
    const init = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
    const response = await boundedFetch(`${root}/api/${path}`, init);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return (await response.json()) as Answer;
  }

  async function running(signal: AbortSignal): Promise<Running | undefined> {
    const { models } = await call<{ models: Running[] }>("ps", signal);
    return models.find(({ name }) => names.includes(name.toLowerCase()));
  }

  async function ask(signal: AbortSignal): Promise<number | undefined> {
    const { parameters = "", model_info = {}, remote_host } = await call<Shown>("show", signal, { model: id });
    const trained = Number(model_info[`${String(model_info["general.architecture"])}.context_length`]) || undefined;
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
