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

program.hook("preAction", () => {
  if (!program.opts().stateDir) pointToLocalState();
});

await program.parseAsync().catch(reportFailure);
