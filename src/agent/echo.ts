import { words } from "../turn/messages/index.ts";
import { type Agent, type GatewayTurn, SAY } from "./agent.ts";

export const ECHO_MODEL = "offline/echo";

export const echoAgent: Agent = (turn) =>
  turn.kind === "compact"
    ? "The offline echo model cannot summarise what came before."
    : (turn as GatewayTurn)[SAY](words("echo", { text: turn.text }));
