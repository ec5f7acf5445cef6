import { HawserError } from "../../base/errors.ts";
import { findGateway } from "../../server/client.ts";
import { print } from "../output.ts";
import { type CommonOptions, stateDirOf } from "../setup.ts";

export async function page(options: CommonOptions): Promise<void> {
  const stateDir = stateDirOf(options);
  const client = await findGateway(stateDir);
  if (!client) throw new HawserError("not-found", `No gateway is running on ${stateDir}. \`hawser start\` runs one.`);
  const link = await client.pageLink();
  print(options.json ? JSON.stringify({ link }) : link);
}
