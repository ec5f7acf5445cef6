import type { CliBackendConfig } from "../../config/schema.ts";

export const CLI_PRESETS: Record<string, CliBackendConfig> = {};
