import type { Runtime } from "../gateway/runtime.ts";

export interface LocalApi {
  pageLink(): string;
  close(): Promise<void>;
}

export async function startLocalApi(_runtime: Runtime): Promise<LocalApi> {
  return { pageLink: () => "", close: async () => {} };
}
