import { describe, expect, test } from "vitest";
import { send as sendFromCode } from "../../src/actions/send.ts";
import { SendError } from "../../src/channel/send-error.ts";
import { notice, outboxItem } from "../../src/delivery/delivery.ts";
import { codeIn, link, linkCode } from "../support/dialogue.ts";
import { deferred } from "../support/waiting.ts";
import { operated } from "./support.ts";

/** The owner is 1. The operator approved 2 as the owner, 2 linked 3, and 3 linked 4. 1 linked 5. */
async function ownersAccounts() {
  const world = await operated({ owner: ["telegram:1"] }, {});
  const [one, two, three, four, five] = ["1", "2", "3", "4", "5"].map((id) => world.dm(id));
  await world.operator.approve({ code: codeIn(await two.says("hello")), owner: true });
  await link(two, three);
  await link(three, four);
  await link(one, five);
  const owners = () => world.services.directory.people.owner.accounts.toSorted();
  return { ...world, one, two, three, four, five, owners };
}

const accounts = (...ids: number[]) => ids.map((id) => `telegram:${id}`);

describe.each([
  ["revoked", async ({ operator }) => (await operator.revoke({ account: "telegram:2" })).unlinked.join(", ")],
  ["unlinked", async ({ operator }) => (await operator.unlink({ account: "telegram:2" })).unlinked.join(", ")],
  ["unlinked in chat", ({ one }) => one.asks("/unlink telegram:2")],
])("when an account is %s", (_, putOut) => {
  test("all that it brought in goes too, is named, and loses the dock", async () => {
    const world = await ownersAccounts();
    await world.three.says("/dock telegram:3");
    expect(await putOut(world)).toMatch(/telegram:2.*telegram:3(,| and) telegram:4/);
    expect(world.owners()).toEqual(accounts(1, 5));
    expect(await world.one.says("private")).toContain("re: private");
    expect(await world.three.says("hello")).toContain("pairing code");
    expect(world.three.replies.join()).not.toContain("private");
  });

  test("the codes that it gave out are dead, even if it becomes the owner's again", async () => {
    const world = await ownersAccounts();
    const code = await linkCode(world.three);
    await putOut(world);
    await world.operator.approve({ code: codeIn(await world.three.says("hello")), owner: true });
    expect(await world.dm("6").says(`/link ${code}`)).toContain("pairing code");
    expect(world.owners()).toEqual(accounts(1, 3, 5));
  });

  test("the files that were scheduled for it are erased", async () => {
    const world = await ownersAccounts();
    const { services } = world;
    const files = [{ name: "a.txt", mimeType: "text/plain", data: Buffer.from("private") }];
    await sendFromCode(services, "telegram:3", { files }, { at: new Date(world.clock.now() + 60_000) });
    expect(await services.store.files!.owners()).toHaveLength(1);
    await putOut(world);
    expect(await services.store.files!.owners()).toEqual([]);
  });

  test.each(["3", "4", "1"])("an unsent answer to what it asked is withheld (docked at %s)", async (dock) => {
    const world = await ownersAccounts();
    await world.one.says(`/dock telegram:${dock}`);
    const { telegram } = world.channels;
    const send = telegram.send.bind(telegram);
    const refused = new Promise<void>((resolve) => {
      telegram.send = async (to, message) => {
        if (!message.text.includes("private")) return send(to, message);
        telegram.send = send;
        resolve();
        throw new SendError("passing", "Try later.");
      };
    });
    await world.three.sends("private");
    await refused;
    const done = putOut(world);
    await expect.poll(world.owners).toEqual(accounts(1, 5));
    await world.clock.advance("2m");
    await Promise.all([done, world.services.lanes.idle()]);
    expect(telegram.messages.map(({ text }) => text).join()).not.toContain("private");
    expect(world.three.lastReply).toContain("no longer linked, so I did not send");
  });
});

test("revoking stops the replies that are lined up behind one that is being sent", async () => {
  const { operator, three, channels, services } = await ownersAccounts();
  const [sending, released] = [deferred(), deferred()];
  const send = channels.telegram.send.bind(channels.telegram);
  channels.telegram.send = (to, message) => (sending.resolve(), released.promise.then(() => send(to, message)));
  const to = { channel: "telegram", accountId: "default", chatType: "direct", peerId: "3" } as const;
  await services.lanes.commit({ enqueue: ["first", "private"].map((text) => outboxItem({ to }, notice(text))) });
  await sending.promise;
  await operator.revoke({ account: "telegram:2" });
  released.resolve();
  await services.lanes.idle();
  expect(three.replies.slice(-2)).toEqual(["first", expect.stringContaining("no longer linked")]);
});

test("an account cannot stay by unlinking the one that brought it in", async () => {
  const { three, owners } = await ownersAccounts();
  await three.says("/unlink telegram:2");
  expect(owners()).toEqual(accounts(1, 5));
});

test("messages that wait when their sender is revoked are not answered", async () => {
  const { operator, one, three, waiting, release, services } = await ownersAccounts();
  await one.sends("wait");
  await waiting;
  await three.sends("what was said?");
  await operator.revoke({ account: "telegram:2" });
  release();
  await services.lanes.idle();
  expect(three.lastReply).toContain("no longer admitted");
});

test("nor are those that wait in a room", async () => {
  const { operator, one, three, waiting, release, services } = await ownersAccounts();
  await one.in("-100").sends("wait");
  await waiting;
  await three.in("-100").sends("and me?");
  await operator.revoke({ account: "telegram:2" });
  release();
  await services.lanes.idle();
  expect(three.in("-100").lastReply).toContain("no longer admitted");
});

test("the operator can revoke an account that was only linked, or that the config lists", async () => {
  const { operator, owners } = await ownersAccounts();
  expect(await operator.revoke({ account: "telegram:4" })).toMatchObject({ unlinked: accounts(4) });
  expect(await operator.revoke({ account: "telegram:1" })).toMatchObject({ unlinked: accounts(5), inConfig: true });
  await expect(operator.revoke({ account: "telegram:1" })).rejects.toThrow("Remove it there");
  expect(owners()).toEqual(accounts(1, 2, 3));
  expect((await operator.pairings()).linked).toMatchObject([
    { account: "telegram:2", broughtBy: ["terminal:owner"] },
    { account: "telegram:3", broughtBy: accounts(2) },
  ]);
});

test("unlinking leaves the approval", async () => {
  const { operator, two } = await ownersAccounts();
  expect(await operator.unlink({ account: "telegram:2" })).toMatchObject({ stillAdmitted: true });
  expect(await two.says("afresh")).toBe("re: afresh (1)");
});

test("a person made in chat loses what a revoked account brought in, and keeps their history", async () => {
  const { operator, dm } = await operated();
  await dm("1").says("first");
  await link(dm("1"), dm("2"));
  await link(dm("3"), dm("2"));
  expect((await operator.revoke({ account: "telegram:2" })).unlinked).toEqual(accounts(2, 3));
  await operator.revoke({ account: "telegram:1" });
  expect(await dm("3").says("and?")).toBe("re: and? (1)");
  expect(await dm("1").says("and?")).toBe("re: and? (3)");
});

describe("a stored link that does not say who brought it in", () => {
  const forgetSources = ({ store }) =>
    store.commit({
      records: [...store.records("links")].map(([id, { account, personId }]) => ({
        table: "links",
        id,
        value: { account, personId },
      })),
    });

  test("goes with any account that may have, unless the operator approved it", async () => {
    const world = await ownersAccounts();
    await forgetSources(world);
    expect(world.owners()).toEqual(accounts(1, 2, 3, 4, 5));
    await link(world.one, world.dm("6"));
    await link(world.one, world.dm("7"));
    expect((await world.operator.unlink({ account: "telegram:6" })).unlinked).toEqual(accounts(6));
    await world.operator.unlink({ account: "telegram:4" });
    expect(world.owners()).toEqual(accounts(1, 2, 7));
  });

  test("goes with a revoked account that the operator approved", async () => {
    const world = await ownersAccounts();
    await forgetSources(world);
    await world.operator.revoke({ account: "telegram:2" });
    expect(world.owners()).toEqual(accounts(1));
  });

  test("leaves the history with the account that sent /unlink", async () => {
    const world = await operated();
    const { dm } = world;
    await dm("1").says("first");
    await link(dm("1"), dm("2"));
    await link(dm("2"), dm("3"));
    await forgetSources(world);
    expect(await dm("3").says("/unlink telegram:2")).toContain("Unlinked telegram:2, and with it telegram:1.");
    expect(await dm("3").says("and?")).toBe("re: and? (3)");
  });
});
