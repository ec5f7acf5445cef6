import { slackManifest } from "../../../adapters/slack/manifest.ts";
import { Runtime } from "../../gateway/runtime.ts";
import { memoryStore } from "../../store/memory.ts";
import { printJson } from "../output.ts";
import { type CommonOptions, loadSetup } from "../setup.ts";

export function manifest(options: CommonOptions & { name?: string }): void {
  const setup = loadSetup(options);
  const { registry } = new Runtime({ ...setup, store: memoryStore() });
  printJson(slackManifest(registry.listed(), { name: options.name }));
}
