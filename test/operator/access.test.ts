import { describe, expect, test } from "vitest";
import { codeIn } from "../support/dialogue.ts";
import { operated } from "./support.ts";

describe("pairing", () => {
  test("as the owner joins the owner's conversation, and revoking undoes the link and the dock", async () => {
    const { operator, dm } = await operated({ owner: ["telegram:1"] }, {});
    const [phone, desk] = [dm("1"), dm("2", "discord")];
    await phone.says("private");
    await operator.approve({ code: codeIn(await desk.says("hello")), owner: true });
    await desk.hears("You are approved, as the owner");
    expect(await desk.says("more")).toBe("re: more (3)");
    await phone.says("/dock discord");

    expect(await operator.revoke({ account: "discord:2" })).toEqual({
      account: "discord:2",
      unlinked: ["discord:2"],
      undocked: true,
      stillAdmitted: false,
      inConfig: false,
    });
    expect(await phone.says("still here")).toBe("re: still here (5)");
    await operator.approve({ code: codeIn(await desk.says("hello")) });
    await desk.hears("You are approved.");
    expect(await desk.says("afresh")).toBe("re: afresh (1)");
  });

  test("cannot make the owner of someone whom the config lists as another person", async () => {
    const { operator, dm } = await operated({ session: { identityLinks: { ann: ["telegram:5"] } } }, {});
    const code = codeIn(await dm("5").says("hello"));
    await expect(operator.approve({ code, owner: true })).rejects.toThrow("two people");
    expect(await operator.pairings()).toMatchObject({ pending: [{ code }], approved: [] });
  });

  test("is refused once the bot's policy would not honour it", async () => {
    const { operator, dm, services } = await operated({}, {});
    const code = codeIn(await dm("5").says("hello"));
    Object.assign(services.channels.get({ channel: "telegram", accountId: "default" }).policy, {
      dmPolicy: "allowlist",
    });
    await expect(operator.approve({ code })).rejects.toThrow("would admit nobody");
  });

  test("refuses an expired code, and an account that is not paired", async () => {
    const { operator, dm, clock } = await operated({}, {});
    const code = codeIn(await dm("5").says("hello"));
    await clock.advance("61m");
    await expect(operator.approve({ code })).rejects.toMatchObject({ code: "not-found" });
    await expect(operator.revoke({ account: "telegram:5" })).rejects.toMatchObject({ code: "not-found" });
  });
});

describe("the audit", () => {
  const owner = ["telegram:1"];
  const main = { dmScope: "main" };
  const strong = "3f9a1c7be2d84056a1b2c3d4e5f60718";
  const found = async ({ operator }) =>
    (await operator.audit()).findings.map(({ severity, checkId }) => `${severity} ${checkId}`);

  test.each([
    [{ owner, hooks: { token: strong } }, []],
    [{}, ["info owner.unset"]],
    [{ owner: ["telegram:1", "discord:2"], session: main, channels: { discord: { allowFrom: ["2"] } } }, []],
    [{ owner, session: main, channels: { discord: { allowFrom: ["1"] } } }, ["critical session.dm_scope_shared"]],
    [{ owner, session: { dmScope: "per-peer" } }, ["warn session.dm_scope_per_peer"]],
    [{ owner, channels: { slack: { groups: { "*": {} } } } }, ["warn channels.slack.groups_open"]],
    [{ owner, session: { identityLinks: { ann: ["discord:2", "discord:3"] } } }, ["warn links.same_channel"]],
    [{ owner: ["telegram:ann"] }, ["warn links.not_an_id"]],
    [{ owner, hooks: { token: "a".repeat(40) } }, ["warn secrets.weak"]],
    [
      { owner, hooks: { token: "short" }, gateway: { host: "0.0.0.0" } },
      ["critical secrets.weak", "warn network.exposed_bind"],
    ],
    [
      { owner, models: { providers: { far: { baseUrl: "http://models.example/v1", apiKey: strong } } } },
      ["warn network.clear_text"],
    ],
    [
      { owner, agents: { defaults: { cliBackends: { sh: { command: "x", allow: "anyone" } } } } },
      ["warn agents.cli_backend_open"],
    ],
    [{ owner, mcp: { servers: { shop: { command: "no-such-server", allow: "anyone" } } } }, ["warn mcp.server_open"]],
  ])("of %j finds %j", async (config, expected) => {
    expect(await found(await operated(config, {}))).toEqual(expected);
  });

  test("counts the policies of mounted bots", async () => {
    expect(await found(await operated({ owner, session: main }, { allowFrom: ["*"] }))).toEqual([
      "critical session.dm_scope_shared",
      "warn channels.discord.dm_open",
      "warn channels.telegram.dm_open",
    ]);
  });

  test("counts a paired person", async () => {
    const world = await operated({ owner, session: main }, {});
    expect(await found(world)).toEqual([]);
    await world.operator.approve({ code: codeIn(await world.dm("2", "discord").says("hello")) });
    expect(await found(world)).toEqual(["critical session.dm_scope_shared"]);
  });
});
