#!/usr/bin/env node
import { pointToLocalState } from "./local-state.ts";
import { reportFailure } from "./output.ts";
import { program } from "./program.ts";

// A reader such as `head` may leave early, or the terminal may close. Neither must stop work that is under way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
}

await program.parseAsync().catch((error: unknown) => {
  reportFailure(error);
  if (!program.opts().stateDir) pointToLocalState(error);
});
