import { expect, test } from "vitest";
import { homeWithBot } from "../support/cli.ts";
import { codeIn } from "../support/dialogue.ts";

async function knock({ telegram, heard }, user: number, name?: string) {
  telegram.dm(user, "let me in #mearly", { name });
  return codeIn(await heard(user, "pairing code"));
}

test.each(["running", "stopped"])("a stranger is approved, told, answered and revoked (%s)", async (state) => {
  const home = await homeWithBot({});
  let gateway = await home.start();
  const asOperator = async (work) => {
    if (state === "stopped") await gateway.stop();
    await work();
    if (state === "stopped") gateway = await home.start();
  };
  const code = await knock(home, 5, "Ann");

  await asOperator(async () => {
    expect(await home.json("pairing", "list")).toMatchObject({
      pending: [{ code, account: "telegram:5", name: "Ann" }],
    });
    expect((await home.run("pairing", "approve", code.toLowerCase())).stdout).toContain("Approved telegram:5 (Ann)");
    expect(await home.run("pairing", "approve", code)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("No request"),
    });
  });
  await home.heard(5, "You are approved");
  await home.turn(5, "m1");
  expect(home.lastTags()).toEqual(["m1"]);

  await asOperator(async () => {
    expect(await home.json("pairing", "revoke", "telegram:5")).toMatchObject({ stillAdmitted: false });
    expect(await home.json("pairing", "list")).toEqual({ pending: [], approved: [], linked: [] });
  });
  expect(await knock(home, 5)).not.toBe(code);
});

test("--owner says what it does and needs consent", async () => {
  const home = await homeWithBot({});
  await home.start();
  const code = await knock(home, 5);
  const refused = await home.run("pairing", "approve", code, "--owner");
  expect(refused.code).toBe(1);
  expect(refused.stderr).toMatch(/joins telegram:5 .*to the owner's conversation.*--yes/);
  expect((await home.json("pairing")).approved).toEqual([]);

  await home.json("pairing", "approve", code, "--owner", "--yes");
  await home.turn(5, "m1");
  expect((await home.json("sessions")).sessions).toMatchObject([{ key: "agent:main:main" }]);
});
