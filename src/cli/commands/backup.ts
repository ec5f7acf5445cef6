import { resolve } from "node:path";
import { backUp } from "../../backup/index.ts";
import { storeHost } from "../operate.ts";
import { print, printJson } from "../output.ts";
import { type CommonOptions, configPathOf, loadSetup } from "../setup.ts";

export async function backup(dir: string, options: CommonOptions): Promise<void> {
  const setup = loadSetup(options);
  const report = await backUp({ ...setup, configPath: configPathOf(options) }, resolve(dir), storeHost);
  if (options.json) return printJson(report);
  const { path, agents, alsoCopied } = report;
  print(
    `Backed up to ${path}: ${[...agents.map((id) => `agent ${id}`), ...alsoCopied].join(", ")}.`,
    setup.config.store.url
      ? `To restore it to an empty database: hawser --state-dir ${path} store copy --to <postgres url>`
      : "To restore it, stop the gateway and put a copy of this folder in place of the state folder.",
  );
}
