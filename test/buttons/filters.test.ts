import { expect, it } from "vitest";
import { gate } from "../docking/running.ts";
import { onDiscord, onSlack, onTelegram } from "./platforms.ts";

const textOf = (event) => event.content ?? event.text ?? event.message?.text;
const when = async (event) => textOf(event) !== "mine";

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

it.each([
  ["Discord", onDiscord],
  ["Slack", onSlack],
])("keeps a sender's order when `when` is slower for an earlier message, on %s", async (_, start) => {
  const secondIsJudged = gate();
  const slowForFirst = async (event) => {
    if (textOf(event) === "second") setImmediate(secondIsJudged.open);
    else await secondIsJudged.opened;
    return true;
  };
  const { rig, ids, hawser } = await start("mounted", {}, { when: slowForFirst });
  for (const text of ["first", "second"]) rig.dm(ids[0], text);
  await Promise.all([rig.next(), rig.next()]);
  expect(hawser.received.map(({ text }) => text)).toEqual(["first", "second"]);
});
