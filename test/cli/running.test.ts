import { connect, createServer } from "node:net";
import { expect, test } from "vitest";
import { homeWithBot, newHome } from "../support/cli.ts";
import { listenForTest } from "../support/servers.ts";
import { eventually } from "../support/waiting.ts";

test("a platform that cannot be reached at the start is tried until it can", async () => {
  const home = await homeWithBot();
  let isDown = true;
  const relay = createServer((socket) => {
    if (isDown) return void socket.destroy();
    const upstream = connect(Number(new URL(home.telegram.config.apiRoot).port), "127.0.0.1");
    for (const end of [socket, upstream]) end.on("error", () => {});
    socket.pipe(upstream).pipe(socket);
  });
  const port = await listenForTest(relay);
  const apiRoot = `http://127.0.0.1:${port}`;
  home.configure({ ...home.config, channels: { telegram: { ...home.config.channels.telegram, apiRoot } } });

  const gateway = await home.start();
  await eventually(() => expect(gateway.stderr).toContain("telegram is not connected"));
  isDown = false;
  expect(await home.turn(1, "mback")).toBe("re: mback");
});

test("hawser page prints a link while a gateway runs, and says so when none does", async () => {
  const home = newHome({});
  expect(await home.run("page")).toMatchObject({ code: 1, stderr: expect.stringContaining("No gateway is running") });
  await home.start();
  expect((await home.json("page")).link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#/);
});
