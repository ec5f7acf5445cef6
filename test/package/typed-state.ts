// A host in strict TypeScript: its state has the schemas' types wherever it is given.
import assert from "node:assert";
import { tool } from "ai";
import type { State, ToolOptions } from "hawser";
import { chat, scriptedModel } from "hawser/testing";
import { z } from "zod";

const state = { session: z.object({ cart: z.array(z.string()).default([]) }) };
type Shop = State<z.output<typeof state.session>>;
const inputSchema = z.object({ item: z.string() });

const { alice, gateway, turns } = await chat(
  {},
  {
    state,
    agent: scriptedModel([{ calls: [{ name: "add", input: { item: "bell" } }] }, "Added."]),
    tools: {
      add: {
        inputSchema,
        needsApproval: (_input, { turn }) => turn.state.session.cart.length > 0,
        execute: ({ item }, { turn }) => turn.state.session.cart.push(item),
      },
      has: tool({
        inputSchema,
        needsApproval: ({ item }) => item.startsWith("secret"),
        execute: ({ item }, { turn }: ToolOptions<Shop>) => turn!.state.session.cart.includes(item),
      }),
    },
    setUp: (started) => started.command("cart", (ctx) => ctx.state.session.cart.join()),
  },
);
await alice.on("telegram").says("A bell, please.");
assert.equal(await alice.on("telegram").says("/cart"), "bell");
// @ts-expect-error The schema has no such field.
assert.equal(turns[0]!.state.session.basket, undefined);
await gateway.close();
