import { expect, test } from "vitest";
import { postgresStore } from "../../src/store/postgres/index.ts";
import { lastPrompt, startChat } from "../support/dialogue.ts";
import { newDatabase, serverUrl } from "./support.ts";

test.skipIf(!serverUrl)("what one gateway overheard is dropped when another forgets its sender", async () => {
  const url = await newDatabase();
  const config = { channels: { telegram: { groupPolicy: "open" } } };
  const listening = await startChat(config, { store: postgresStore({ url }), channels: ["telegram"] });
  const other = await startChat(config, { store: postgresStore({ url }), channels: [] });
  const [alice, bob] = [listening.alice, listening.bob].map((person) => person.on("telegram").in("-1"));
  await alice.sends("SECRET", { addressed: false });
  await bob.sends("KEPT", { addressed: false });

  await other.gateway.forget("telegram:alice");
  await other.gateway.close();
  // Any commit brings a gateway's records up to date, as the database's notice does a moment later.
  await listening.store.commit({});
  await alice.sends("LATER", { addressed: false });
  await bob.says("what was said?");
  expect(lastPrompt(listening).match(/SECRET|KEPT|LATER/g)).toEqual(["KEPT", "LATER"]);
});
