import type { Agent } from "./agent.ts";

export const ECHO_MODEL = "offline/echo";

const ABOUT =
  "I am the offline echo model, so I only repeat what you write. For a real model, set `ANTHROPIC_API_KEY` or " +
  "`OPENAI_API_KEY` and start again, or run `hawser init`.";

export const echoAgent: Agent = ({ text, kind }) =>
  kind === "compact" ? "The offline echo model cannot summarise what came before." : `You said: ${text}\n\n${ABOUT}`;
