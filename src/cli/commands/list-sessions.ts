// Scripts call this often, so it loads the store and none of the gateway.
import { systemClock } from "../../base/clock.ts";
import { count } from "../../base/text.ts";
import { Directory } from "../../identity/directory.ts";
import type { Input } from "../../operator/inputs.ts";
import { listSessions, type SessionList } from "../../operator/listing.ts";
import { configuredStore, withStore } from "../../store/open.ts";
import { gatewayFor, storeHost } from "../operate.ts";
import { print, printJson } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";

export interface ListOptions extends CommonOptions {
  active?: number;
  limit?: number | "all";
  search?: string;
}

const TABLE_ROWS = 100;

export async function list(options: ListOptions): Promise<void> {
  const { active: activeMinutes, search, limit = options.json ? "all" : TABLE_ROWS } = options;
  const found = await find(options, { activeMinutes, search, limit: limit === "all" ? undefined : limit });
  if (options.json) return printJson(found);
  if (found.count === 0) return print(`No ${activeMinutes || search ? "matching " : ""}sessions in ${found.path}`);
  const { sessionTable } = await import("../session-table.ts");
  const more = found.hasMore ? " (--limit all lists the rest)" : "";
  print(
    sessionTable(found.sessions),
    "",
    `${count(found.count)} of ${count(found.totalCount)} in ${found.path}${more}`,
  );
}

async function find(options: ListOptions, query: Input<"sessions">): Promise<SessionList> {
  const setup = loadSetup(options);
  const client = await gatewayFor(setup);
  if (client) return client.call("sessions", query);
  const store = configuredStore(setup.config, setup.stateDir, true);
  const { config } = setup;
  const directory = new Directory(config, store);
  return withStore(store, storeHost, () => listSessions({ config, store, directory, clock: systemClock }, query));
}
