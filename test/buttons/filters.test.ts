import { expect, it } from "vitest";
import { onDiscord, onSlack, onTelegram } from "./platforms.ts";

const when = async (event) => (event.content ?? event.text ?? event.message?.text) !== "mine";

it.each([
  ["Telegram", onTelegram],
  ["Discord", onDiscord],
  ["Slack", onSlack],
])("waits for a `when` that is async, on %s", async (_, start) => {
  const { rig, ids, hawser } = await start("mounted", {}, { when });
  for (const text of ["mine", "yours"]) rig.dm(ids[0], text);
  await rig.next(({ text }) => text.includes("yours"));
  expect(hawser.received.map(({ text }) => text)).toEqual(["yours"]);
});
