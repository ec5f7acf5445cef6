// Tools in the AI SDK's shape. They are typed structurally, so that tools made with any major of `ai` fit.
/* oxlint-disable typescript/no-explicit-any -- Each major brands its schemas, so no narrower type fits them all. */
import { isDeepStrictEqual } from "node:util";
import type { Schema } from "@ai-sdk/provider-utils";
import { messageOf } from "../base/errors.ts";
import type { AnyState, State } from "../state/schemas.ts";
import type { Turn } from "./agent.ts";
import type { ToolDescription } from "./model-client.ts";

/** The second argument of a tool's `execute`. */
export interface ToolOptions<S extends AnyState = State> {
  toolCallId: string;
  /** What the model was sent. */
  messages: any[];
  abortSignal?: AbortSignal;
  /** Hawser always passes it. The type allows for the AI SDK's own options, which lack it. */
  turn?: Turn<S>;
}

/** It is a method so that, as with `execute`, a function written for the AI SDK's options fits too. */
interface ApprovalRule<S extends AnyState> {
  decide(input: any, options: ToolOptions<S> & { turn: Turn<S>; context: any }): boolean | PromiseLike<boolean>;
}

export interface Tool<S extends AnyState = State> {
  description?: any;
  /** A zod schema, any Standard Schema that gives JSON Schema, or the AI SDK's `jsonSchema(…)`. */
  inputSchema: any;
  execute?(input: any, options: ToolOptions<S> & { turn: Turn<S>; context: any }): any;
  /** Running it twice does no harm, so a call that was cut off may run again. */
  idempotent?: boolean;
  /** `true`, or a function of the input. The call then runs only once a person agrees. */
  needsApproval?: boolean | ApprovalRule<S>["decide"];
  toModelOutput?: any;
  strict?: any;
}

export type Tools<S extends AnyState = State> = Record<string, Tool<S>>;

/** Tools as an agent gets them, to pass on to the AI SDK. Each call is stored before it runs, and its result when it ends. */
export type TurnTools = Record<
  string,
  Omit<Tool, "execute" | "needsApproval"> & { execute(input: any, options: Omit<ToolOptions, "turn">): Promise<any> }
>;

export const NO_TOOLS: Record<string, never> = Object.freeze({});

export interface PreparedTools {
  descriptions: ToolDescription[];
  /** Of the descriptions, as JSON. */
  text: string;
}

const schemas = new WeakMap<Tool, Promise<Schema>>();
const prepared = new WeakMap<Tools, Promise<PreparedTools>>([
  [NO_TOOLS, Promise.resolve({ descriptions: [], text: "" })],
]);

function schemaOf(tool: Tool): Promise<Schema> {
  const schema =
    schemas.get(tool) ?? import("@ai-sdk/provider-utils").then(({ asSchema }) => asSchema(tool.inputSchema));
  schemas.set(tool, schema);
  return schema;
}

/** What a model is told of the tools. It is worked out once for each set. */
export function prepareTools(tools: Tools): Promise<PreparedTools> {
  const known = prepared.get(tools) ?? describeAll(tools);
  prepared.set(tools, known);
  return known;
}

async function describeAll(tools: Tools): Promise<PreparedTools> {
  const descriptions = await Promise.all(
    Object.entries(tools).map(async ([name, tool]): Promise<ToolDescription> => {
      const { description, strict } = tool;
      return {
        name,
        description: typeof description === "function" ? description({}) : description,
        inputSchema: await jsonSchemaOf(name, tool),
        strict,
      };
    }),
  );
  return { descriptions, text: JSON.stringify(descriptions) };
}

async function jsonSchemaOf(name: string, tool: Tool): Promise<ToolDescription["inputSchema"]> {
  try {
    return await (
      await schemaOf(tool)
    ).jsonSchema;
  } catch (cause) {
    throw new Error(`The inputSchema of the tool "${name}" cannot be given to a model: ${messageOf(cause)}`, { cause });
  }
}

/** The input as the tool's schema reads it. Throws if it does not fit. */
export async function parseInput(tool: Tool, input: unknown): Promise<unknown> {
  if (typeof input === "string") throw new Error("it is not a JSON object");
  const result = await (await schemaOf(tool)).validate?.(input);
  if (result && !result.success) throw result.error;
  return result ? result.value : input;
}

/**
 * An input that was stored after it had been parsed. Parsing brings back what JSON lacks, such as a date. But a schema
 * that turns dollars into cents must not do so a second time.
 */
export async function restoreInput(tool: Tool, stored: unknown): Promise<unknown> {
  const parsed = await parseInput(tool, structuredClone(stored)).catch(() => stored);
  return isDeepStrictEqual(inputAsJson(parsed), stored) ? parsed : stored;
}

/** A tool's input as JSON, with what JSON would leave out or refuse. */
export function inputAsJson(input: unknown): unknown {
  const readable = (_name: string, value: unknown): unknown =>
    typeof value === "bigint" ? String(value) : value instanceof Set || value instanceof Map ? [...value] : value;
  return JSON.parse(JSON.stringify(input ?? {}, readable));
}

export async function needsApproval(tool: Tool, input: unknown, options: ToolOptions): Promise<boolean> {
  const rule: unknown = tool.needsApproval;
  return Boolean(typeof rule === "function" ? await rule(input, options) : rule);
}
