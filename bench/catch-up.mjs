// Catch-up over many known DMs, with the real SDKs against stand-ins that enforce the platforms' rate limits.
// The waits between requests are skipped, and `platformMinutes` is how long they would have taken.
//
//   node bench/catch-up.mjs [conversations]
import { catchUpOver } from "../test/context/many-conversations.mjs";

const count = Number(process.argv[2] ?? 5000);
const results = {};
for (const channel of ["discord", "slack"]) results[channel] = await catchUpOver(channel, count);
console.log(JSON.stringify(results));
