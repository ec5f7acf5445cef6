import { copyDatabase } from "../../backup/from-postgres.ts";
import { HawserError } from "../../base/errors.ts";
import { count, plural } from "../../base/text.ts";
import { parseConfig } from "../../config/parse.ts";
import { findGateway } from "../../server/client.ts";
import { type CopyCounts, copyStore } from "../../store/copy.ts";
import { Folder } from "../../store/files/folder.ts";
import { configuredStore, withStore } from "../../store/open.ts";
import { PostgresStore } from "../../store/postgres/store.ts";
import { storeHost } from "../operate.ts";
import { print, printJson, showProgress } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";

export async function copy(options: CommonOptions & { to?: string; from?: string }): Promise<void> {
  const url = options.to ?? options.from;
  if (!url) throw new HawserError("bad-input", "Say which way to copy: --to <postgres url> or --from <postgres url>.");
  const { config, stateDir } = loadSetup(options);
  const agentId = config.agentId.toLowerCase();
  const database = new PostgresStore(parseConfig({ store: { url } }).store.url!, agentId);
  // An old database is somebody's, and the copy may yet be refused.
  database.keepsOldSchema = true;
  if (await findGateway(stateDir))
    throw new HawserError("state-locked", `A gateway is running on ${stateDir}. Stop it before copying.`);
  // Locked even as the source, so that no gateway can start on it meanwhile.
  const files = configuredStore({ ...config, store: {} }, stateDir, options.to ? "locked" : false);
  const [from, to] = options.to ? [files, database] : [database, files];

  const onProgress = (sofar: CopyCounts): void => showProgress(`Copying: ${inWords(sofar)}`);
  const counts = await withStore(files, storeHost, () => {
    if (options.to) return withStore(database, storeHost, () => copyStore(files, database, onProgress));
    // As a store, a database with an old schema would be refused.
    return copyDatabase(url, agentId, files, new Folder({ stateDir, agentId }), onProgress);
  }).finally(() => showProgress(""));
  if (options.json) return printJson({ from: from.location, to: to.location, ...counts });
  print(
    `Copied ${inWords(counts)} from ${from.location} to ${to.location}`,
    `The source is unchanged. To use the copy, ${options.to ? "set store.url in" : "remove store.url from"} the config.`,
  );
}

function inWords({ sessions, transcripts, queued }: CopyCounts): string {
  return `${plural(sessions, "session")}, ${plural(transcripts, "transcript")} and ${count(queued)} queued`;
}
