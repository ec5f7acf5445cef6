// OpenAI's Whisper (tiny) on whisper.cpp. The voice is ffmpeg's, and a stand-in takes the chat model's place.
import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { startModel } from "../rig/model.mjs";
import { newHome } from "../support/cli.ts";
import { downloaded, startBot, startProgram } from "./support.ts";

/** Opus in Ogg, as Telegram records it. */
function spoken(words: string) {
  const input = ["-f", "lavfi", "-i", `flite=text='${words}':voice=slt`];
  return execFileSync("ffmpeg", ["-v", "error", ...input, "-c:a", "libopus", "-f", "ogg", "-"]);
}

test("a spoken note reaches the model as words", async () => {
  const [home, model] = [newHome(), await startModel()];
  onTestFinished(() => model.close());
  const options = "-t 1 --port 8081 --convert --inference-path /v1/audio/transcriptions".split(" ");
  const args = ["-m", downloaded("whisper/ggml.bin"), "--tmp-dir", home.dir, ...options];
  const whisper = await startProgram("programs/whisper.cpp/bin/whisper-server", args, "http://127.0.0.1:8081/health");
  onTestFinished(whisper.stop);
  const providers = { rig: { baseUrl: model.baseUrl }, whisper: { baseUrl: "http://127.0.0.1:8081/v1" } };
  const defaults = { model: "rig/echo", transcription: "whisper/tiny" };
  const bot = await startBot({ models: { providers }, agents: { defaults } }, { home });

  const voice = { ...bot.telegram.file(spoken("Please send my order on Friday")), mime_type: "audio/ogg", duration: 2 };
  await bot.says("", { message: { text: undefined, voice } });
  expect(JSON.stringify(model.requests.at(-1).messages), bot.gateway.stderr).toMatch(/send my order on Friday/i);
  expect(JSON.stringify(await bot.transcript())).toMatch(/send my order on Friday/i);
});
