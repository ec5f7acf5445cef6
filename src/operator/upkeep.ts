import type { Services } from "../turn/services.ts";

export async function runUpkeep(_services: Services): Promise<void> {}
