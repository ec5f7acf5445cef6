// npm run test:crash [-- <kills> <seed>]
import { crashRun } from "./crash-run.mjs";

const [kills = 500, seed = 1] = process.argv.slice(2).map(Number);
const report = await crashRun({
  kills,
  seed,
  onKill: (count) => count % 25 === 0 && console.error(`${count} of ${kills} kills`),
});
console.log({ ...report, faults: report.faults.length, firstFaults: report.faults.slice(0, 20) });
process.exitCode = report.faults.length > 0 ? 1 : 0;
