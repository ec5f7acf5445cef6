import type { CliBackendConfig } from "../../config/schema.ts";
import type { Agent } from "../agent.ts";

export declare function cliAgent(backend: CliBackendConfig): Agent;
