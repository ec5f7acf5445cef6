import { expect, it } from "vitest";
import { slowAgent } from "../support/dialogue.ts";
import { eventually } from "../support/waiting.ts";
import { ANN, BOB, MODES, serve } from "./support.ts";

it.each(MODES)("answers someone new who writes to a %s bot while the gateway is closing", async (mode) => {
  const { agent, started, release } = slowAgent();
  const { rig, hawser, restart } = await serve(mode, { agent });
  rig.dm(ANN, "slow");
  await started;
  const closing = hawser.gateway.close();
  rig.dm(BOB, "hello");
  await eventually(() => expect(hawser.receipts).toEqual(["stored", "stored"]));
  release();
  await closing;
  await restart(hawser.stateDir);
  expect((await rig.next(({ to }) => to === BOB)).text).toBe("re: hello");
});
