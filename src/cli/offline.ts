import { Scheduler } from "../inbox/scheduler.ts";
import { Runtime } from "../gateway/runtime.ts";
import { fullKey } from "../operator/lookup.ts";
import { Operator } from "../operator/operator.ts";
import { configuredStore } from "../store/open.ts";
import { inboxLane } from "../inbox/job.ts";
import type { Call } from "./operate.ts";
import { logger } from "./output.ts";
import type { Setup } from "./setup.ts";

/** Runs the operator on a gateway that is opened but not started: it connects no bot and sends nothing. */
export async function operateOffline<Result>(
  { config, stateDir }: Setup,
  access: "read" | "write",
  work: (call: Call) => Promise<Result>,
): Promise<Result> {
  const store = configuredStore(config, stateDir, access === "read");
  const runtime = new Runtime({ config, stateDir, store, logger });
  const { services, pipeline } = runtime;
  const operator = new Operator(services);

  // Only the lane of a session being reset or deleted is worked, and that edit cancels the turns before it.
  const inbox = new Scheduler(services, pipeline);
  const served = new Set<string>();
  services.lanes.add({ serves: (lane) => served.has(lane), work: (lane) => inbox.work(lane) });
  const call = (method: string, input: { key?: string }): Promise<unknown> => {
    if (method === "reset" || method === "delete") served.add(inboxLane(fullKey(config, input.key!)));
    return operator.call(method, input);
  };

  try {
    await runtime.open();
    return await work(call as Call);
  } finally {
    await runtime.close();
  }
}
