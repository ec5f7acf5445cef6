import type { CliBackendConfig } from "../../config/schema.ts";

const CLAUDE = ["--print", "--output-format", "json"];
const CODEX = ["exec", "--json", "--skip-git-repo-check"];

/** Neither loosens its program's own permissions or sandbox. */
export const CLI_PRESETS: Record<string, CliBackendConfig> = {
  "claude-cli": {
    command: "claude",
    args: CLAUDE,
    resumeArgs: [...CLAUDE, "--resume", "{sessionId}"],
    modelArg: "--model",
  },
  "codex-cli": {
    command: "codex",
    // A prompt of "-" is read from standard input.
    args: [...CODEX, "-"],
    resumeArgs: [...CODEX, "resume", "{sessionId}", "-"],
    output: "jsonl",
    sessionIdFields: ["thread_id"],
    modelArg: "--model",
  },
};
