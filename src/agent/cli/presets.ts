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
    keepEnv: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  },
  "codex-cli": {
    command: "codex",
    // A prompt of "-" is read from standard input.
    args: [...CODEX, "-"],
    resumeArgs: [...CODEX, "resume", "{sessionId}", "-"],
    output: "jsonl",
    sessionIdFields: ["thread_id"],
    usage: "conversation",
    keepEnv: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    modelArg: "--model",
  },
};
