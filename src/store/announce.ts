import { messageOf } from "../base/errors.ts";
import type { Change, StoreHost } from "./port.ts";

/** Tells the host of changed tables. The change is stored already, so an error in the host must not fail it. */
export function announceTables(host: StoreHost, tables: Iterable<string>): void {
  for (const table of tables) {
    try {
      host.recordsChanged(table);
    } catch (error) {
      host.log.error(`Could not act on changed records: ${messageOf(error)}`);
    }
  }
}

export function announceRecords(host: StoreHost, { records }: Pick<Change, "records">): void {
  if (records) announceTables(host, new Set(records.map((record) => record.table)));
}
