import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { FakeDisk } from "../store/fake-disk.ts";
import { dump, opened, OWN, SESSIONS, STATE } from "../store/support.ts";
import { seeded } from "../store/workload.ts";

// write-format-2.mjs tells how commit 1145921 wrote this.
const FIXTURE = fileURLToPath(new URL("fixtures/format-2", import.meta.url));
const shown = JSON.parse(readFileSync(join(FIXTURE, "shown.json"), "utf8"));

function oldDisk() {
  const disk = new FakeDisk();
  for (const path of [OWN, SESSIONS]) disk.makeFolder(path);
  for (const name of readdirSync(FIXTURE, { recursive: true, encoding: "utf8" })) {
    const path = join(FIXTURE, name);
    if (name.startsWith("agents") && statSync(path).isFile()) disk.put(join(STATE, name), readFileSync(path));
  }
  return disk;
}

const listFiles = (disk: FakeDisk) => disk.paths().filter((path) => path.startsWith(`${OWN}/earlier/`));

test("a folder of format 2 opens whole, wherever the power fails while its lists move to files", async () => {
  const [disk, random, cuts] = [oldDisk(), seeded(1), [] as FakeDisk[]];
  const whole = await dump(await opened({ disk, readOnly: true }));
  expect(whole).toMatchObject(shown);
  expect([Object.keys(whole.archives), disk.bytesWritten]).toEqual([Object.keys(shown.archives), 0]);

  disk.before = () => cuts.push(disk.afterKill(), disk.afterPowerLoss(random), disk.afterPowerLoss(random));
  await (await opened({ disk })).close();
  expect(cuts.length).toBeGreaterThan(100);
  for (const cut of [...cuts, disk.afterPowerLoss(random)]) {
    // 1145921 refuses a folder with a line of format 3 in these files. It must do so before any list has moved.
    const isMarked = cut.paths().some((path) => /journal|snapshot/.test(path) && cut.get(path).includes('"version":3'));
    if (!isMarked) expect(listFiles(cut)).toEqual([]);
    await (await opened({ disk: cut })).close();
    expect(await dump(await opened({ disk: cut, readOnly: true }))).toEqual(whole);
    expect([listFiles(cut).length, cut.get(`${OWN}/snapshot.log`).includes('"archives"')]).toEqual([3, false]);
  }
});
