import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { systemClock as clock } from "../../src/base/clock.ts";
import { StoredNotes } from "../../src/channel/notes.ts";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { eventually } from "../support/waiting.ts";
import { opened, serverUrl } from "./support.ts";

it.skipIf(!serverUrl)("loses no change to a note that two gateways make at once", async () => {
  const agentId = randomUUID();
  const both = await Promise.all(
    [1, 2].map(async () => {
      const store = postgresStore({ url: serverUrl, agentId });
      await opened(store);
      return new StoredNotes({ store, clock }, { channel: "acme", accountId: "default" }, Promise.resolve());
    }),
  );
  const add = (notes) => notes.update("count", (count = 0) => count + 1, 60_000);
  await Promise.all(both.flatMap((notes) => Array.from({ length: 5 }, () => add(notes))));
  for (const notes of both) await eventually(async () => expect(await notes.get("count")).toBe(10));
});
