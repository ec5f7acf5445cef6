import { HawserError } from "../../base/errors.ts";
import { addressesIn, findGateway } from "../../server/client.ts";
import { gatewayFor } from "../operate.ts";
import { print } from "../output.ts";
import { type CommonOptions, loadSetup, stateDirOf } from "../setup.ts";

export async function page(options: CommonOptions): Promise<void> {
  const stateDir = stateDirOf(options);
  const agents = new Set((await addressesIn(stateDir)).map(({ agentId }) => agentId));
  // The config is read only to choose, since the variables that it names may not be set in this shell.
  const client = await (agents.size > 1 ? gatewayFor(loadSetup(options)) : findGateway(stateDir));
  if (!client) throw new HawserError("not-found", `No gateway is running on ${stateDir}. \`hawser start\` runs one.`);
  const link = await client.pageLink();
  print(options.json ? JSON.stringify({ link }) : link);
}
