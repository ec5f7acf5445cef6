import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ProxyRules } from "../../src/cli/proxy/rules.ts";
import { startDiscord } from "../rig/discord.mjs";
import { startModel } from "../rig/model.mjs";
import { startSlack } from "../rig/slack.mjs";
import { startTelegram } from "../rig/telegram.mjs";
import { homeWithBot, newHome } from "../support/cli.ts";
import { eventually } from "../support/waiting.ts";
import { startProxy, tlsFronts } from "./proxy-rig.ts";

const EVERY_KIND = [
  /\/getUpdates/,
  /\/sendMessage/,
  /\/file\/bot/,
  /\/api\/v10\/channels\/\d+\/messages/,
  /\/attachments\//,
  /\/chat\.postMessage/,
  /\/files-pri\//,
  /\/chat\/completions/,
];
const SOCKETS = [/encoding=json/, /\/link/];

const PLUGIN = `export default (gateway) =>
  gateway.command("bill", () => ({ files: [{ name: "bill.txt", mimeType: "text/plain", data: Buffer.from("900") }] }));`;

/** Sends a file on each platform, waits for the model to have read and answered it, and asks for a file back. */
async function talkEverywhere(home, front = async (_address: string) => (text: string) => text) {
  const rigs = await Promise.all([startTelegram(), startDiscord(), startSlack(), startModel()]);
  for (const rig of rigs) onTestFinished(() => rig.close());
  const [telegram, discord, slack, model] = rigs;
  const edits = await Promise.all(rigs.map((rig: any) => front(rig.baseUrl ?? rig.config.apiRoot)));
  const fronted = (value: object) => JSON.parse(edits.reduce((text, edit) => edit(text), JSON.stringify(value)));
  const open = ({ config }) => ({ ...config, dmPolicy: "open" });
  writeFileSync(join(home.dir, "bill.mjs"), PLUGIN);
  home.configure(
    fronted({
      plugins: [join(home.dir, "bill.mjs")],
      channels: { telegram: open(telegram), discord: open(discord), slack: open(slack) },
      models: { providers: { rig: { baseUrl: model.baseUrl, models: [{ id: "echo" }] } } },
    }),
  );
  const gateway = await home.start();
  await eventually(() => expect([discord.connected(), slack.connected()], gateway.stderr).toEqual([1, 1]));

  const document = { ...telegram.file(Buffer.from("#m1")), file_name: "a.txt", mime_type: "text/plain" };
  telegram.dm(1, "read", { message: { document } });
  discord.dm("2", "read", { message: { attachments: [fronted(discord.attachment("a.txt", "#m2"))] } });
  slack.dm("U3", "read", { message: { subtype: "file_share", files: [fronted(slack.file("a.txt", "#m3"))] } });
  const answers = () => [telegram, discord, slack].map(({ sent }) => sent.at(-1)?.text);
  await eventually(() => expect(answers(), gateway.stderr).toEqual(["re: m1", "re: m2", "re: m3"]));

  telegram.dm(1, "/bill");
  discord.dm("2", "/bill");
  slack.dm("U3", "/bill");
  const uploads = () => [telegram.documents[0], ...[discord, slack].map(({ sent }) => sent.at(-1).raw.files?.[0])];
  await eventually(() =>
    expect(
      uploads().map((file) => String(file?.data)),
      gateway.stderr,
    ).toEqual(["900", "900", "900"]),
  );
  expect((await home.json("status")).running).toBe(true);
  const { code, stderr } = await gateway.stop();
  expect(code).toBe(0);
  expect(stderr).toContain("through the proxy at 127.0.0.1:");
  expect(stderr).not.toMatch(/p%40ss|p@ss/);
}

test("HTTP_PROXY carries every platform's requests, socket and files, and the model", async () => {
  const [home, proxy] = [newHome(), await startProxy()];
  Object.assign(home.env, { HTTP_PROXY: proxy.url, NO_PROXY: "other.invalid" });
  await talkEverywhere(home);
  for (const kind of EVERY_KIND) expect(proxy.seen.join("\n")).toMatch(kind);
  // Slack asks for the address of its socket through a tunnel too.
  expect(proxy.tunnels.size).toBe(SOCKETS.length + 1);
});

test.skipIf(spawnSync("openssl", ["version"]).error)(
  "HTTPS_PROXY tunnels them all, and nothing goes around it",
  async () => {
    const [home, proxy] = [newHome(), await startProxy()];
    const { certificate, front, requests } = tlsFronts(home.dir);
    Object.assign(home.env, { https_proxy: proxy.url, no_proxy: "other.invalid", NODE_EXTRA_CA_CERTS: certificate });
    await talkEverywhere(home, front);
    for (const kind of [...EVERY_KIND, ...SOCKETS]) expect(requests.map(({ url }) => url).join("\n")).toMatch(kind);
    expect(requests.filter(({ from }) => !proxy.tunnels.has(from))).toEqual([]);
  },
);

test("with no NO_PROXY, loopback is reached directly", async () => {
  const [home, proxy] = await Promise.all([homeWithBot(), startProxy()]);
  home.env.HTTP_PROXY = proxy.url;
  await home.start();
  await home.turn(1, "m1");
  expect(proxy.seen).toEqual([]);
});

test.each([
  ["socks5://ann:hunter2@127.0.0.1:1", "SOCKS is not supported"],
  ["http://ann:hunter2@127.0.0.1:port", "It must be an address"],
])("%s stops the start, and its password is not shown", async (address, advice) => {
  const home = newHome();
  home.env.HTTPS_PROXY = address;
  const { code, stderr } = await home.run("start");
  expect(code).toBe(1);
  expect(stderr).toContain(`HTTPS_PROXY cannot be used. ${advice}`);
  expect(stderr).not.toContain("hunter2");
});

test.each([
  [undefined, "http://localhost:11434", false],
  [undefined, "http://127.0.1.1", false],
  [undefined, "http://[::1]:8080", false],
  ["", "http://localhost", false],
  [undefined, "https://a.example", true],
  ["a.example", "http://localhost", true],
  ["*", "https://a.example", false],
  ["b.example, A.example", "https://api.a.example", false],
  [".a.example", "https://a.example", false],
  ["*.a.example", "https://api.a.example", false],
  ["a.example", "https://nota.example", true],
  ["a.example:443", "https://a.example", false],
  ["a.example:8443", "https://a.example", true],
  ["192.0.2.0/24", "http://192.0.2.7:8000", false],
  ["192.0.2.0/24", "http://198.51.100.7", true],
  ["[::1]:80", "http://[::1]", false],
])("with NO_PROXY=%s, the rule for %s is to use the proxy: %s", (NO_PROXY, address, isProxied) => {
  const rules = new ProxyRules({ HTTP_PROXY: " proxy.example:3128 ", https_proxy: "", NO_PROXY });
  expect(rules.proxyFor(new URL(address))?.href).toBe(isProxied ? "http://proxy.example:3128/" : undefined);
});

test.each([
  ["p%40ss", "p@ss"],
  ["p@ss", "p@ss"],
  ["100%sure", "100%sure"],
  ["12#a/b?c:d", "12#a/b?c:d"],
])("a proxy's password typed as %s is read whole", (typed, password) => {
  const proxy = new ProxyRules({ HTTPS_PROXY: `http://ana:${typed}@proxy.example:3128` }).proxyFor(
    new URL("https://a.example"),
  )!;
  expect([proxy.host, proxy.username, decodeURIComponent(proxy.password)]).toEqual([
    "proxy.example:3128",
    "ana",
    password,
  ]);
});
