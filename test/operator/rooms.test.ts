import { expect, test } from "vitest";
import { pairingId } from "../../src/identity/directory.ts";
import { operated } from "./support.ts";

async function answeredIn(room: string, options: object, extras = {}) {
  const { dm } = await operated({ owner: ["telegram:1"] }, { allowFrom: ["222"], ...options });
  const answered = [];
  for (const id of ["1", "111", "222", "333"]) if (await dm(id).in(room).says("hello", extras)) answered.push(id);
  return answered;
}

const listed = { allowFrom: ["111"] };

test.each([
  [{ groups: { "-1005": listed } }, ["1", "111"]],
  [{ groups: { "-1005": listed }, groupPolicy: "open" }, ["1", "111"]],
  [{ groups: { "-1005": listed }, groupPolicy: "disabled" }, []],
  [{ groups: { "-1005": { allowFrom: [] } } }, ["1"]],
  [{ groups: { "*": listed, "-1005": { requireMention: false } } }, ["1", "111"]],
  [{ groups: { "*": listed, "-1005": { allowFrom: ["*"] } } }, ["1", "111", "222", "333"]],
  [{ groups: { "-1006": listed } }, ["1", "222"]],
])("with %j a room answers %j", async (options, expected) => {
  expect(await answeredIn("-1005", options)).toEqual(expected);
});

test("a room's list of senders covers its threads, and no anonymous sender", async () => {
  const options = { groups: { "-1005": listed } };
  expect(await answeredIn("thread", options, { parentChatId: "-1005" })).toEqual(["1", "111"]);
  expect(await answeredIn("-1005", options, { senderKind: "anonymous" })).toEqual([]);
});

test.each([
  ["pairing", "re: "],
  ["allowlist", ""],
])("an approval opens rooms only while the policy is pairing (%s)", async (dmPolicy, answer) => {
  const { dm, services } = await operated({}, { dmPolicy });
  const approval = { account: "telegram:5", accountId: "default", approvedAt: 0 };
  await services.store.commit({
    records: [services.directory.pairings.set(pairingId("default", "telegram:5"), approval)],
  });
  expect((await dm("5").in("-1005").says("hello")).slice(0, 4)).toBe(answer);
});
