import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { type ConfigInput, parseConfig } from "hawser";
import { scriptedModel } from "hawser/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { homeWithBot } from "../support/cli.ts";
import { startChat, transcriptOf } from "../support/dialogue.ts";
import { tempDir } from "../support/temp.ts";
import { eventually } from "../support/waiting.ts";
import { shop } from "./shop.mjs";

const SHOP = join(import.meta.dirname, "shop.mjs");
const SHOP_KEY = "sk-shop-0123456789";

function shopProgram() {
  const LEDGER = join(tempDir(), "ledger");
  writeFileSync(LEDGER, "");
  const ledger = () => readFileSync(LEDGER, "utf8");
  const pids = () => [...ledger().matchAll(/started (\d+)/g)].map(([, pid]) => Number(pid));
  return { settings: { command: process.execPath, args: [SHOP], env: { LEDGER, SHOP_KEY } }, ledger, pids };
}

/** Told `call stock {"item":"rope"}`, the model calls that tool and repeats its result. */
async function chatWith(server: object, config: ConfigInput = {}) {
  const model = scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1) as any;
    if (role === "tool") return `Result: ${content[0].output.value}`;
    const words = typeof content === "string" ? content : content.map(({ text }) => text).join("");
    const [, name, input = "{}"] = /call (\S+) ?(\{.*\})?$/.exec(words) ?? [];
    return name ? { calls: [{ name: `shop__${name}`, input: JSON.parse(input) }] } : "Hello.";
  });
  const chat = await startChat(
    { owner: ["telegram:alice"], mcp: { servers: { shop: server } }, ...config },
    { agent: model },
  );
  const logged = (words: string) => eventually(() => expect(chat.logs.join("\n")).toContain(words));
  return {
    chat,
    logged,
    owner: chat.alice.on("telegram"),
    offered: () => model.requests.at(-1)!.tools,
    /** Lets the waits between starts pass. */
    restarted: () =>
      eventually(async () => {
        await chat.clock.advance(50);
        expect(chat.logs.join("\n")).toContain("shop is running again");
      }),
  };
}

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe("a program's tools", () => {
  test("go to the owner's own turns, and to nobody else's", async () => {
    const { chat, owner, offered } = await chatWith(shopProgram().settings, {
      channels: { telegram: { dmPolicy: "open" } },
    });
    expect(await owner.says('call stock {"item":"rope"}')).toBe("Result: 3 of rope");
    expect(await owner.says("/context")).toContain("shop__stock");
    const bob = chat.bob.on("telegram");
    expect(await bob.says('call stock {"item":"rope"}')).toContain("It did not run");
    expect(offered()).toEqual([]);
    expect(await bob.says("/context")).not.toContain("shop__");
    expect(await owner.in("room").says("hi")).toBe("Hello.");
    expect(offered()).toEqual([]);
  });

  test("go to a scheduled turn only if the owner alone reads it", async () => {
    const { chat, owner, offered } = await chatWith(shopProgram().settings);
    const origins = [];
    chat.gateway.use((ctx, next) => (ctx.kind === "chat" && origins.push(ctx.origin), next()));
    const readers = [owner, owner.in("room"), chat.bob.on("telegram")];
    const hasTools = [];
    for (const reader of readers) {
      await reader.says("hi");
      await chat.gateway.ask(origins.at(-1), 'call stock {"item":"rope"}');
      await reader.hears("Result:");
      hasTools.push(offered().length > 0);
    }
    expect(hasTools).toEqual([true, false, false]);
  });

  test("run many at once with no warning of a leak", async () => {
    const warn = vi.spyOn(process, "emitWarning");
    onTestFinished(() => warn.mockRestore());
    const calls = Array.from({ length: 12 }, (_, item) => ({ name: "shop__stock", input: { item: `${item}` } }));
    const agent = scriptedModel([{ calls }, "Done."]);
    const config = { owner: ["telegram:alice"], mcp: { servers: { shop: shopProgram().settings } } };
    await (await startChat(config, { agent })).alice.on("telegram").says("Count the stock.");
    expect(JSON.stringify(agent.requests.at(-1)!.messages).match(/3 of \d+/g)).toHaveLength(12);
    expect(warn).not.toHaveBeenCalled();
  });

  test("stay out of a session that the owner shares", async () => {
    const { owner, offered } = await chatWith(shopProgram().settings, { session: { dmScope: "main" } });
    await owner.says("hi");
    expect(offered()).toEqual([]);
  });

  test("run unasked for anyone, if the config says so", async () => {
    const { chat } = await chatWith({ ...shopProgram().settings, allow: "anyone", approve: false });
    expect(await chat.bob.on("slack").says('call refund {"order":"A1"}')).toBe("Result: Refunded A1");
  });

  test("need approval unless they are marked read-only", async () => {
    const { settings, ledger } = shopProgram();
    const { chat, owner } = await chatWith(settings);
    expect(await owner.says('call refund {"order":"A1"}')).toContain("May I run shop__refund");
    expect(ledger()).not.toContain("refund");
    await chat.restart();
    expect(await owner.says("/approve")).toContain("Result: Refunded A1");
    expect(ledger().match(/refund A1/g)).toHaveLength(1);
  });

  test("give text, pictures, data and errors, and see none of the gateway's variables", async () => {
    vi.stubEnv("ANTHROPIC_API_KEY", "sk-ant-not-for-servers");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { chat, owner } = await chatWith(shopProgram().settings);
    expect(await owner.says("call totals")).toBe('Result: {"sold":7}');
    expect(await owner.says("call complain")).toBe("Result: Bad key [secret]");
    expect(await owner.says('call stock {"item":7}')).toMatch(/validation error/i);
    const names = (await owner.says("call variables")).split(" ").slice(1);
    const basics = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
    expect(names.filter((name) => !basics.includes(name))).toEqual(["LEDGER", "SHOP_KEY"]);
    await owner.says("call photo");
    expect(JSON.stringify(await transcriptOf(chat))).toMatch(/The shop:.*image\/png.*fileId/);
  });

  test("follow the server's changes, under names that providers take", async () => {
    const { owner, offered } = await chatWith(shopProgram().settings);
    await owner.says("call grow");
    const added = await eventually(async () => {
      await owner.says("hi");
      const names = offered().filter((name) => /^shop__new_tool_\w+$/.test(name));
      expect(names).toHaveLength(2);
      return names;
    });
    expect(await owner.says(`call ${added[1]!.slice("shop__".length)}`)).toBe("Result: slash");
  });
});

describe("chat goes on when a server", () => {
  test("is missing, and its tools come once it is installed", async () => {
    const command = join(tempDir(), "node");
    const { owner, logged, restarted } = await chatWith({ ...shopProgram().settings, command });
    expect(await owner.says("hi")).toBe("Hello.");
    await logged(`the program "${command}" was not found`);
    symlinkSync(process.execPath, command);
    await restarted();
    expect(await owner.says('call stock {"item":"tar"}')).toBe("Result: 3 of tar");
  });

  test("never finishes starting", async () => {
    const { chat, owner, logged } = await chatWith({
      command: process.execPath,
      args: ["-e", "process.stdin.resume()"],
    });
    expect(await chat.bob.on("telegram").says("hi")).toBe("Hello.");
    expect(await owner.says("/whoami")).toContain("alice");
    await owner.sends("hi");
    await chat.clock.advance("5s");
    await owner.hears("Hello.");
    await chat.clock.advance("55s");
    await logged("it did not answer in 60 s");
  });

  test("crashes in a call, which is not made again", async () => {
    const { settings, pids } = shopProgram();
    const { owner, logged, restarted } = await chatWith(settings);
    expect(await owner.says("call crash")).toContain("may or may not have taken effect");
    await logged("the program ended. It printed: Error: the till is on fire");
    expect(await owner.says('call stock {"item":"tar"}')).toContain("is down. The call did not run");
    await restarted();
    expect(await owner.says('call stock {"item":"tar"}')).toBe("Result: 3 of tar");
    expect(pids()).toHaveLength(2);
  });

  test("is slow in a call, which is cancelled by the time-out or by /stop", async () => {
    const { settings, ledger, pids } = shopProgram();
    const { chat, owner } = await chatWith({ ...settings, timeoutSeconds: 10 });
    await owner.sends("call wait");
    await eventually(() => expect(ledger()).toMatch(/waiting\n$/));
    await chat.clock.advance("10s");
    await owner.hears("did not answer in 10 s");
    await eventually(() => expect(ledger()).toMatch(/cancelled\n$/));
    await owner.sends("call wait");
    await eventually(() => expect(ledger()).toMatch(/waiting\n$/));
    await owner.says("/stop");
    await eventually(() => expect(ledger()).toMatch(/cancelled\n$/));
    expect(pids()).toHaveLength(1);
  });

  test.runIf(process.platform === "linux")("freezes under a shell, and it is ended and replaced", async () => {
    const { settings, ledger, pids } = shopProgram();
    const args = ["-c", '"$0" "$1"; true', process.execPath, SHOP];
    const { chat, owner, restarted } = await chatWith({ ...settings, command: "sh", args });
    await owner.sends("call freeze");
    await eventually(() => expect(ledger()).toContain("frozen"));
    await chat.clock.advance("60s");
    await owner.hears("did not answer in 60 s");
    await chat.clock.advance("60s");
    await restarted();
    await eventually(() => expect(pids().map(isAlive)).toEqual([false, true]));
    await chat.gateway.close();
    expect(pids().map(isAlive)).toEqual([false, false]);
  });
});

test.each([
  [{ args: ["--api-key", SHOP_KEY] }],
  [{ args: [`--access-token=${SHOP_KEY}`] }],
  [{ args: ["--header", `Authorization: Bearer ${SHOP_KEY}`] }],
  [{ args: [`postgresql://shop:${SHOP_KEY}@db/shop`] }],
  [{ env: { DATABASE_URI: `postgresql://shop:${SHOP_KEY}@db/shop` } }],
  [{ env: { HEADERS: `{"Authorization": "Bearer ${SHOP_KEY}", "Version": "2"}` } }],
])("a key given as %j is not logged when the program prints it", async (given) => {
  const { args = [], env } = given as { args?: string[]; env?: object };
  const script = `console.error("Error: refused ${SHOP_KEY} for shop")`;
  const { logged } = await chatWith({ command: process.execPath, args: ["-e", script, "--", ...args], env });
  await logged("Error: refused [secret] for shop");
});

describe("a server at an address", () => {
  async function serveShop(port = 0) {
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
    await shop(() => {}).connect(transport);
    const fetch = (request: Request) =>
      request.headers.get("authorization") === `Bearer ${SHOP_KEY}`
        ? transport.handleRequest(request)
        : new Response(`Refused ${request.headers.get("authorization")}`, { status: 401 });
    const server = serve({ fetch, port, hostname: "127.0.0.1", overrideGlobalObjects: false }) as Server;
    await once(server, "listening");
    const stop = () => server.close().closeAllConnections();
    onTestFinished(stop);
    ({ port } = server.address() as AddressInfo);
    return { port, stop, url: `http://127.0.0.1:${port}/mcp` };
  }

  test("gets its headers, and is connected to again after it restarts", async () => {
    const { url, port, stop } = await serveShop();
    const { owner, logged, restarted } = await chatWith({ url, headers: { Authorization: `Bearer ${SHOP_KEY}` } });
    expect(await owner.says('call stock {"item":"rope"}')).toBe("Result: 3 of rope");
    stop();
    expect(await owner.says('call stock {"item":"rope"}')).toMatch(/shop (failed|is down)/);
    await logged("The MCP server shop failed");
    await serveShop(port);
    await restarted();
    expect(await owner.says('call stock {"item":"tar"}')).toBe("Result: 3 of tar");
  });

  test("that refuses the key is logged without it", async () => {
    const { url } = await serveShop();
    const { chat, logged } = await chatWith({ url, headers: { Authorization: "Bearer sk-wrong-0123456789" } });
    await logged("HTTP 401");
    expect(chat.logs.join("\n")).not.toContain("sk-wrong");
  });
});

test("hawser status names each server, and one that fails does not stop the bot", async () => {
  const { settings, pids } = shopProgram();
  const servers = {
    shop: { ...settings, args: ["./shop.mjs"], cwd: "servers" },
    gone: { command: "no-such-server -y" },
  };
  const home = await homeWithBot(undefined, { mcp: { servers } });
  symlinkSync(import.meta.dirname, join(home.stateDir, "servers"));
  const gateway = await home.start();
  await home.turn(1, "m1");
  await eventually(async () => {
    const { code, stdout } = await home.run("status");
    expect(stdout).toMatch(/shop +running +10 +0/);
    expect(stdout).toMatch(/gone +failed +0/);
    expect(stdout).toContain('gone: the program "no-such-server -y" was not found. Its arguments go in args');
    expect(code).toBe(1);
  });
  expect((await gateway.stop()).code).toBe(0);
  expect(pids().map(isAlive)).toEqual([false]);
});

test.each([
  [{}, "mcp.servers.shop: expected either a command or a url"],
  [{ command: "a", url: "http://127.0.0.1:1" }, "expected either a command or a url"],
  [{ url: "http://127.0.0.1:1", env: { A: "b" } }, "mcp.servers.shop.env: has no effect with a url"],
])("the config refuses %j", (server, words) => {
  expect(() => parseConfig({ mcp: { servers: { shop: server } } })).toThrow(words);
});
