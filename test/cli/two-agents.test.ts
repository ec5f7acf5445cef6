// Two agents' gateways may share a state folder. A command must never act on the wrong one.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newHome } from "../support/cli.ts";
import { eventually } from "../support/waiting.ts";
import { running } from "../server/support.ts";

test("a command reaches the gateway of its config's agent, or none", async () => {
  const home = newHome({});
  home.seed({ "telegram:direct:1": {} });
  const shop = ["--config", join(home.dir, "shop.json5")];
  writeFileSync(shop[1], '{ agentId: "Shop" }');
  const main = await home.start();
  expect(await home.run("sessions", "delete", "telegram:direct:1", ...shop)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no session agent:shop:"),
  });

  const second = home.launch("start", ...shop);
  await eventually(() => expect(second.stdout).toContain("Page"));
  expect(await home.json("status", ...shop)).toMatchObject({ running: true, agentId: "Shop" });
  expect(second.stdout).toContain(new URL((await home.json("page", ...shop)).link).origin);
  await main.stop();
  expect(await home.json("status")).toMatchObject({ running: false, agentId: "main", sessionCount: 1 });
});

test("a host's gateway is found by its folder alone, whatever its agent is called", async () => {
  const { stateDir } = await running({ config: { agentId: "shop" } });
  expect(await newHome({}).json("status", "--state-dir", stateDir)).toMatchObject({ running: true, agentId: "shop" });
});
