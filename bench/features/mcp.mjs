// Tools from an MCP server, which has ten times as many at the larger size. Its own CPU is not counted.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { scriptedModel } from "../../dist/src/testing/index.js";
import { turn } from "./chat.mjs";
import { times, words } from "./texts.mjs";

const TOOLS = 20;
const SERVER = fileURLToPath(new URL("mcp-server.mjs", import.meta.url));

function setup({ scale }) {
  const library = { command: process.execPath, args: [SERVER, TOOLS * scale], allow: "anyone" };
  return { config: { mcp: { servers: { library } } } };
}

/** The model makes these calls side by side, and answers only if it was offered every tool and got every result. */
function calling(inputsFor) {
  const feature = turn((scale) => {
    const calls = inputsFor(scale).map((input, index) => ({ name: `library__read_${index}`, input }));
    return scriptedModel(({ messages, tools }) => {
      assert.equal(tools.filter((name) => name.startsWith("library__")).length, TOOLS * scale);
      if (calls.length === 0) return "Done";
      if (messages.length === 1) return { calls };
      const results = messages.at(-1).content.map(({ output }) => /^Got (\d+)\./.exec(output.value)?.[1]);
      assert.equal(results.join(), calls.map(({ input }) => input.query.length).join());
      return "Done";
    });
  });
  return {
    ...feature,
    setup,
    async prepare(world) {
      // A turn waits for the server to start.
      await world.bystander.says("hello");
      return feature.prepare(world);
    },
  };
}

const small = () => ({ length: 1000, query: words(5) });

export const MCP = {
  "MCP tools, not called": calling(() => []),
  "an MCP call": calling(() => [small()]),
  "MCP calls, side by side": calling((scale) => times(5 * scale, small)),
  "a large MCP result": calling((scale) => [{ ...small(), length: 100_000 * scale }]),
  "a large MCP input": calling((scale) => [{ ...small(), query: words(2000 * scale) }]),
};
