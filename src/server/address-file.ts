import { createHash } from "node:crypto";
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { lock } from "../store/files/lock/index.ts";
import { type ApiAddress, apiFolder } from "./address.ts";

/** The file that tells clients where one gateway listens. On PostgreSQL several gateways may share a state folder. */
export interface AddressFile {
  /** The same after a restart, and different for every gateway that runs at the same time. */
  id: string;
  /** Where this gateway keeps the figures for the page's charts. */
  usageFile: string;
  publish(address: ApiAddress): void;
  release(): void;
}

/** Takes the lowest free number. The system frees a dead gateway's, and its address is then replaced. */
export async function reserveAddressFile(stateDir: string): Promise<AddressFile> {
  const folder = apiFolder(stateDir);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (let number = 1; ; number++) {
    const unlock = await lock(join(folder, `${number}.lock`));
    if (!unlock) continue;
    const file = join(folder, `${number}.json`);
    rmSync(file, { force: true });
    return {
      id: createHash("sha256")
        .update(`${hostname()} ${realpathSync(folder)} ${number}`)
        .digest("hex")
        .slice(0, 12),
      usageFile: join(folder, `${number}.usage`),
      publish: (address) => writeFileSync(file, JSON.stringify(address), { mode: 0o600, flag: "wx" }),
      release() {
        rmSync(file, { force: true });
        unlock();
      },
    };
  }
}
