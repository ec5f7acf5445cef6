// The built `hawser` program. Each figure includes the start of Node.
import { cpSync } from "node:fs";
import { join } from "node:path";

// Each run is a new process, so a second would be no warmer.
const command = (args, job = "store") => ({ job, once: true, run: (world) => world.cli(args.split(" ")) });

const ofSession = (name, turnsFor, job = "same") => ({
  job,
  once: true,
  prepare: (world) => world.regular({ turns: turnsFor(world) }),
  run: (world, { key }) => world.cli(["sessions", name, key]),
});

const backUp = (world) => world.cli(["backup", join(world.dir, "backup")]);

/** Files of the whole store, which for PostgreSQL are its backup. So `--only` must then let `backup` run too. */
const filesOf = (world) => (world.url ? join(world.dir, "backup") : world.stateDir);

export const CLI = {
  status: command("status"),
  sessions: command("sessions"),
  "sessions --json": command("sessions --json"),
  "sessions --search": command("sessions --search jose"),
  "security audit": command("security audit --json"),
  "pairing list": command("pairing list"),
  "sessions show": ofSession("show", () => 20),
  "sessions export": ofSession("export", ({ scale }) => 500 * scale, "input"),
  "sessions delete": ofSession("delete", () => 20),
  "sessions cleanup --dry-run": command("sessions cleanup --dry-run"),
  backup: { job: "store", once: true, run: backUp },
};

const stopped = (feature) => ({ job: "store", once: true, isStopped: true, ...feature });

export const STOPPED_CLI = {
  status: stopped(command("status")),
  "sessions --json": stopped(command("sessions --json")),
  "store copy --to": stopped({
    needsPostgres: true,
    prepare: (world) => world.newDatabase(),
    run: (world, url) => world.cli(["store", "copy", "--to", url], { stateDir: filesOf(world) }),
  }),
  "store copy --from": stopped({
    needsPostgres: true,
    run: (world) => world.cli(["store", "copy", "--from", world.url], { stateDir: join(world.dir, "copy") }),
  }),
  "import openclaw": stopped({
    prepare(world) {
      const [sessions, folder] = ["agents/main/sessions", join(world.dir, "openclaw")];
      cpSync(join(filesOf(world), sessions), join(folder, sessions), { recursive: true });
      return folder;
    },
    run: (world, folder) =>
      world.cli(["import", "openclaw", "--from", folder], {
        stateDir: join(world.dir, "imported"),
        config: join(world.dir, "imported.json5"),
      }),
  }),
};

/** They come last, since a cleanup leaves a tenth of the sessions. */
export const EMPTYING_CLI = {
  "sessions cleanup": command("sessions cleanup --enforce"),
  "sessions delete, after a cleanup": ofSession("delete", () => 20),
};
