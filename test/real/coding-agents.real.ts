// The real Claude Code and Codex programs, through their presets. A scripted server stands in for their models.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { json, responses, type Respond, says, startServer, stream } from "../provider/server.ts";
import { newHome } from "../support/cli.ts";
import { startBot } from "./support.ts";

const isInstalled = (program: string) =>
  process.env.PATH!.split(delimiter).some((dir) => existsSync(join(dir, program)));

const model: Respond = (response, request) => {
  const answer = `re: ${JSON.stringify(request.body)
    .match(/(?<=#)m\d/g)
    ?.at(-1)}`;
  if (/^\/v1\/messages(\?|$)/.test(request.path)) return says("anthropic-messages", answer)(response, request);
  if (request.path !== "/v1/responses") return json(404, {})(response, request);
  const item = { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: answer }] };
  const usage = { input_tokens: 12, output_tokens: 3, total_tokens: 15 };
  const end = { type: "response.completed", response: { id: "resp_1", usage } };
  return stream([responses.start, ...responses.item(0, item), end])(response, request);
};

const PROGRAMS = {
  claude: {
    conversations: ".claude/projects",
    pointAt(baseUrl: string, { env }) {
      Object.assign(env, { ANTHROPIC_BASE_URL: new URL(baseUrl).origin, ANTHROPIC_API_KEY: "sk-ant-not-a-real-key" });
    },
  },
  codex: {
    conversations: ".codex/sessions",
    pointAt(baseUrl: string, { dir }) {
      mkdirSync(join(dir, ".codex"));
      const provider = `[model_providers.rig]\nname = "rig"\nbase_url = "${baseUrl}"\nwire_api = "responses"`;
      writeFileSync(join(dir, ".codex/config.toml"), `model_provider = "rig"\n${provider}\n`);
    },
  },
};

for (const [program, setUp] of Object.entries(PROGRAMS)) {
  const { conversations } = setUp;
  describe.skipIf(!isInstalled(program))(program, () => {
    test("answers, resumes, counts tokens, attaches no file, starts afresh and recovers a lost conversation", async () => {
      const home = newHome();
      const { baseUrl, requests } = await startServer([model]);
      setUp.pointAt(baseUrl, home);
      const bot = await startBot({ agents: { defaults: { model: `${program}-cli/default` } } }, { home });
      const lastRequest = () =>
        JSON.stringify(requests.findLast(({ body }) => JSON.stringify(body).includes("[New message]"))!.body);
      const privateFile = join(home.dir, "private.txt");
      writeFileSync(privateFile, "The safe opens with 4711.");

      expect(await bot.says("Hello #m1")).toBe("re: m1");
      expect(await bot.says(`Read @${privateFile} #m2`)).toBe("re: m2");
      // The program itself has kept the first exchange.
      expect(lastRequest()).toContain("re: m1");
      expect(lastRequest()).not.toMatch(/Earlier in this conversation|safe opens/);
      expect(await bot.says("/status")).toContain("30 tokens");

      await bot.says("/new");
      expect(await bot.says("#m3")).toBe("re: m3");
      expect(lastRequest()).not.toContain("#m1");

      rmSync(join(home.dir, conversations), { recursive: true });
      expect(await bot.says("#m4")).toContain("re: m4");
      expect(lastRequest()).toMatch(/Earlier in this conversation.*#m3/);
    });
  });
}
