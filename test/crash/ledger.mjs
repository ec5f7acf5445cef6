// The effects of tools, in a file that outlives the gateways. Appends from all processes keep the order of events.
import { appendFileSync, readFileSync } from "node:fs";

/** What may start again after it was cut off: the idempotent tools, and the step inside one of them. */
export const REPEATABLE = new Set(["lookUp", "book", "ticket"]);

/**
 * `event` is "started" or "finished" for a run, "stored" once its result is known to be in the store,
 * "unknown" when the model is told that it was cut off, or "frozen" for a process.
 */
export function note(ledger, event, details) {
  appendFileSync(ledger, `${JSON.stringify({ event, pid: process.pid, ...details })}\n`);
}

export function readLedger(ledger) {
  // The last line is empty, or still being written.
  const lines = readFileSync(ledger, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

/** Nothing starts twice unless it is repeatable and has no stored result, and a stored result never changes. */
export function checkLedger(ledger, faults) {
  const counts = { toolRuns: 0, repeatedAfterCut: 0, reportedUnknown: 0, startedOnWaking: 0 };
  const calls = new Map();
  const frozenAt = new Map();
  for (const [index, { event, pid, message, tool, result }] of readLedger(ledger).entries()) {
    if (event === "frozen") {
      frozenAt.set(pid, index);
      continue;
    }
    const name = `${tool} for ${message}`;
    if (!calls.has(name)) calls.set(name, { starters: [], results: [] });
    const call = calls.get(name);
    if (event === "started") {
      // A process that froze just before a start cannot know that another has done the work since.
      const hasJustWoken = frozenAt.get(pid) < call.storedAt && !call.starters.includes(pid);
      counts.toolRuns++;
      if (call.starters.push(pid) === 1) continue;
      if (!REPEATABLE.has(tool)) faults.push(`${name} started twice`);
      else if (!call.stored) counts.repeatedAfterCut++;
      else if (hasJustWoken) counts.startedOnWaking++;
      else faults.push(`${name} started again after its result was stored`);
    } else if (event === "finished") {
      call.results.push(result);
    } else if (event === "stored") {
      call.stored ??= result;
      call.storedAt ??= index;
      if (!call.results.includes(result)) faults.push(`${name} has the result "${result}", which no run gave`);
      if (call.stored !== result) faults.push(`the stored result of ${name} changed`);
    } else {
      if (call.stored) faults.push(`the stored result of ${name} was lost`);
      if (REPEATABLE.has(tool)) faults.push(`${name} was cut off, and did not run again`);
      if (!call.isUnknown) counts.reportedUnknown++;
      call.isUnknown = true;
    }
  }
  return counts;
}
