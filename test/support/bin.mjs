import { fileURLToPath } from "node:url";

/** The built `hawser` command. */
export const BIN = fileURLToPath(new URL("../../dist/src/cli/main.js", import.meta.url));
