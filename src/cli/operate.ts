// The gateway owns the state. The CLI asks it, and opens the store itself only when none is running.
import { systemClock } from "../base/clock.ts";
import type { Input, Method } from "../operator/inputs.ts";
import type { Output } from "../operator/operator.ts";
import { findGateway, type GatewayClient } from "../server/client.ts";
import type { StoreHost } from "../store/port.ts";
import { logger } from "./output.ts";
import type { Setup } from "./setup.ts";

export type Call = <Name extends Method>(method: Name, input: Input<Name>) => Promise<Output<Name>>;

export function gatewayFor(
  { config, stateDir, isAgentChosen }: Setup,
  onSilent?: (pid: number) => void,
): Promise<GatewayClient | undefined> {
  return findGateway(stateDir, { agentId: config.agentId, isAgentChosen, onSilent });
}

/** `read` takes no lock and creates nothing. */
export async function operate<Result>(
  setup: Setup,
  access: "read" | "write",
  work: (call: Call, isRunning: boolean) => Promise<Result>,
  onSilent?: (pid: number) => void,
): Promise<Result> {
  const client = await gatewayFor(setup, onSilent);
  if (client) return work((method, input) => client.call(method, input), true);
  const { operateOffline } = await import("./offline.ts");
  return operateOffline(setup, access, (call) => work(call, false));
}

/** One call is all that most commands need. */
export function ask<Name extends Method>(
  setup: Setup,
  access: "read" | "write",
  method: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  return operate(setup, access, (call) => call(method, input));
}

export const storeHost: StoreHost = { clock: systemClock, log: logger, laneChanged() {}, recordsChanged() {} };
