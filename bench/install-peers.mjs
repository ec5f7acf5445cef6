import { execFileSync, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const PEERS = fileURLToPath(new URL("peers", import.meta.url));

/** Installs what Hawser is measured against, unless the listed versions are there. */
export function installPeers() {
  if (spawnSync("npm", ["ls", "--legacy-peer-deps"], { cwd: PEERS }).status === 0) return;
  execFileSync("npm", ["ci", "--ignore-scripts", "--legacy-peer-deps"], { cwd: PEERS, stdio: ["ignore", 2, 2] });
}
