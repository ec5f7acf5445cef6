// An OpenAI-compatible model over real HTTP, whose answers stream at the test's pace.
import { chunk, frames, json, openStream, type Respond, startServer } from "../provider/server.ts";
import { eventually } from "../support/waiting.ts";

export const USAGE = { prompt_tokens: 1234, completion_tokens: 56 };

/** It answers "re: <message>", refuses a message with "fail" in it, and leaves one that begins with "slow" to the test. */
export async function slowModel() {
  const held: ReturnType<typeof answering>[] = [];
  let toHold = 0;
  const respond: Respond = (response, request) => {
    const { content } = request.body.messages.findLast(({ role }) => role === "user");
    const text = typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
    const question = text.replace(/^\[[^\]]+\]\s*/, "").trim();
    if (/\bfail$/.test(question))
      return json(400, { error: { message: "Your credit is used up." } })(response, request);
    // An answer that no chat will show as it is written is asked for whole.
    const choices = [{ index: 0, message: { role: "assistant", content: `re: ${question}` }, finish_reason: "stop" }];
    if (!request.body.stream) return json(200, { choices, usage: USAGE })(response, request);
    const answer = answering(response);
    const isHeld = toHold-- > 0 || /(^|: )slow[^\n]*$/.test(question);
    return isHeld ? held.push(answer) : answer.end(`re: ${question}`);
  };
  const { baseUrl, requests } = await startServer([respond]);
  const models = [{ id: "small", contextWindow: 8000, input: ["text", "image"] }];
  return {
    requests,
    config: { models: { providers: { local: { baseUrl, models } } }, agents: { defaults: { model: "local/small" } } },
    /** Leaves the next requests to the test, whatever they ask. */
    holdNext: (requests: number) => void (toHold = requests),
    /** The next answer that is left to the test. */
    next: () => eventually(() => held.shift() ?? Promise.reject(new Error("The model has not been asked."))),
  };
}

let calls = 0;

function answering(response: Parameters<Respond>[0]) {
  openStream(response).flushHeaders();
  const finish = (reason: string, usage = USAGE) => response.end(frames([chunk({}, reason), { choices: [], usage }]));
  const write = (content: string) => void response.write(frames([chunk({ content })]));
  return {
    write,
    end(content = "", usage = USAGE) {
      write(content);
      finish("stop", usage);
    },
    call(name: string, input: object) {
      const call = {
        index: 0,
        id: `call_${++calls}`,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      };
      response.write(frames([chunk({ tool_calls: [call] })]));
      finish("tool_calls");
    },
  };
}
