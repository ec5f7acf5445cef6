import { createHash } from "node:crypto";
import { BATCH_ROUTINES } from "./batch.ts";
import { COMMIT_ROUTINES } from "./commit.ts";
import { FILE_ROUTINES } from "./files.ts";
import { READ_ROUTINES } from "./read.ts";
import { ROW_ROUTINES } from "./rows.ts";
import { SEARCH_ROUTINES } from "./search.ts";

export const ROUTINES_PREFIX = "hawser_routines_";

const SOURCE = FILE_ROUTINES + COMMIT_ROUTINES + SEARCH_ROUTINES + ROW_ROUTINES + READ_ROUTINES + BATCH_ROUTINES;

/**
 * The routines live in a schema that is named for their text, and that holds no data. An edit to them therefore needs
 * no migration, and during a deploy each gateway runs the routines that it was built with.
 */
export const ROUTINES_SCHEMA = ROUTINES_PREFIX + createHash("sha256").update(SOURCE).digest("hex").slice(0, 12);

// The routines run with their caller's rights, so the grant opens no table to anyone.
export const CREATE_ROUTINES = `
create schema ${ROUTINES_SCHEMA};
grant usage on schema ${ROUTINES_SCHEMA} to public;
${SOURCE.replaceAll(/\broutines\.(?=\w)/g, `${ROUTINES_SCHEMA}.`)}`;
