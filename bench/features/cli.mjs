// The built `hawser` program. Each figure includes the start of Node.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { linked } from "./chat.mjs";
import { approved } from "./http.mjs";
import { markdown, times, words } from "./texts.mjs";

/** A feature that must print this. Each run is a new process, so a second would be no warmer. */
const printing = (expected, feature) => ({
  job: "store",
  once: true,
  check: (_, __, printed) => assert.match(printed, expected),
  ...feature,
});

const command = (args, expected, job = "store") =>
  printing(expected, { job, run: (world) => world.cli(args.split(" ")) });

/** Its last argument is a `field` of the person whom `prepare` gives. */
const ofPerson = (args, field, prepare, expected, job = "same") =>
  printing(expected, { job, prepare, run: (world, user) => world.cli([...args.split(" "), user[field]]) });

const regular = (world) => world.regular();
const longTalker = (world) => world.regular({ turns: 500 * world.scale });
const deletion = ofPerson("sessions delete", "key", regular, /erased 4 transcripts/);

/** `hawser chat`, with these lines piped in after a `/new`. */
const chat = (expected, linesFor, agentFor) =>
  printing(expected, {
    job: "input",
    prepare(world) {
      world.user("owner", { agent: agentFor(world.scale) });
      return ["/new", ...linesFor(world.scale)].join("\n");
    },
    run: (world, input) => world.cli(["chat"], { input }),
  });

/** Files of the whole store, which for PostgreSQL are its backup. So `--only` must then let `backup` run too. */
const filesOf = (world) => (world.url ? join(world.dir, "backup") : world.stateDir);

const SESSIONS = "agents/main/sessions";
const MANY_SESSIONS = /[\d,]{3,} sessions/;

export const CLI = {
  status: command("status", /telegram/),
  sessions: command("sessions", /telegram:direct/),
  "sessions --json": command("sessions --json", /"hasMore": ?false/),
  "sessions --search": command("sessions --search jose", /José/),
  "security audit": command("security audit --json", /"findings"/),
  page: command("page", /http:/, "same"),
  "slack manifest": command("slack manifest", /slash_commands/, "same"),
  "pairing list": printing(/guarded:/, {
    prepare: (world) => world.stranger(),
    run: (world) => world.cli(["pairing", "list"]),
  }),
  "pairing approve": ofPerson("pairing approve", "code", (world) => world.stranger(), /^Approved/),
  "pairing revoke": ofPerson("pairing revoke", "account", approved, /^Revoked/),
  "pairing unlink": ofPerson("pairing unlink", "account", linked, /No longer linked/),
  "sessions show": ofPerson("sessions show", "key", regular, /LATEST MESSAGES/),
  "sessions export": ofPerson("sessions export", "key", longTalker, /^# /, "input"),
  "sessions reset": ofPerson("sessions reset", "key", regular, /has a new session/),
  "sessions delete": deletion,
  "sessions cleanup --dry-run": command("sessions cleanup --dry-run", /cap-overflow/),
  "chat, many lines": chat(
    /All were answered/,
    (scale) => times(10 * scale, () => words(12, "portuguese")),
    (scale) => (turn) => (turn.messages.length === 20 * scale - 1 ? "All were answered." : words(50)),
  ),
  "chat, a long answer": chat(
    /Zeppelin/,
    () => ["Explain."],
    (scale) => () => `${markdown(20_000 * scale, "chinese")}Zeppelin`,
  ),
  backup: {
    job: "store",
    once: true,
    run: (world) => world.cli(["backup", join(world.dir, "backup")]),
    check: ({ dir, sessions }) => assert.ok(readdirSync(join(dir, "backup", SESSIONS)).length > sessions),
  },
};

const STOPPED = {
  status: CLI.status,
  "sessions --json": CLI["sessions --json"],
  "sessions repair": { ...command("sessions repair", MANY_SESSIONS), store: "files" },
  "start, and stop": printing(/Hawser is running/, {
    async run(world) {
      const printed = world.cli(["start"]);
      await Promise.race([once(printed.child.stdout, "data"), printed]);
      printed.child.kill();
      return printed;
    },
  }),
  chat: printing(/small/, { run: (world) => world.cli(["chat"], { input: "/status" }) }),
  "store copy --to": printing(MANY_SESSIONS, {
    store: "postgres",
    prepare: (world) => world.newDatabase(),
    run: (world, url) => world.cli(["store", "copy", "--to", url], { stateDir: filesOf(world) }),
  }),
  "store copy --from": printing(MANY_SESSIONS, {
    store: "postgres",
    run: (world) => world.cli(["store", "copy", "--from", world.url], { stateDir: join(world.dir, "copy") }),
  }),
  // It always writes files.
  "import openclaw": printing(MANY_SESSIONS, {
    store: "files",
    prepare(world) {
      const folder = join(world.dir, "openclaw");
      cpSync(join(world.stateDir, SESSIONS), join(folder, SESSIONS), { recursive: true });
      return folder;
    },
    run: (world, folder) =>
      world.cli(["import", "openclaw", "--from", folder], {
        stateDir: join(world.dir, "imported"),
        config: join(world.dir, "imported.json5"),
      }),
  }),
};

export const STOPPED_CLI = Object.fromEntries(
  Object.entries(STOPPED).map(([name, feature]) => [name, { ...feature, isStopped: true }]),
);

/** They come last, since a cleanup leaves a tenth of the sessions. */
export const EMPTYING_CLI = {
  "sessions cleanup": command("sessions cleanup --enforce", /Removed [1-9]/i),
  "sessions delete, after a cleanup": deletion,
};
