import type { Config } from "../config/schema.ts";
import { fileStore, type FileStoreOptions } from "./files/index.ts";
import type { Store, StoreHost } from "./port.ts";
import { PostgresStore } from "./postgres/store.ts";

/** The store that the config names, not yet opened. */
export function configuredStore(config: Config, stateDir: string, readOnly?: FileStoreOptions["readOnly"]): Store {
  const agentId = config.agentId.toLowerCase();
  const { url } = config.store;
  if (!url) return fileStore({ stateDir, agentId, readOnly });
  const store = new PostgresStore(url, agentId);
  store.keepsOldSchema = Boolean(readOnly);
  return store;
}

/** For work that needs only the store. */
export async function withStore<Result>(store: Store, host: StoreHost, work: () => Promise<Result>): Promise<Result> {
  try {
    await store.open(host);
    return await work();
  } finally {
    await store.close();
  }
}
