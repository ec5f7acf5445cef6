// Reading and checking a host's state with the host's own schemas.
import { z } from "zod";
import { HawserError, messageOf } from "../base/errors.ts";
import { asJson } from "../base/json.ts";
import { count, excerpt } from "../base/text.ts";
import { type Fields, isFields, setOwn } from "./merge.ts";

export type Scope = "session" | "person";

/** A zod schema. It is typed by its shape, so that the host's copy of zod need not be Hawser's. */
export interface StateSchema<Value = unknown> {
  parse(input: unknown): Value;
}

export interface State<Session = Fields, Person = Fields> {
  /** Ends at a reset, and returns with `/resume`. */
  session: Session;
  /** Lasts, and is shared by the sender's linked accounts. */
  person: Person;
}

export type AnyState = State<unknown, unknown>;

export type StateSchemas<Shape extends AnyState = State> = {
  [Name in Scope]?: StateSchema<Shape[Name]>;
};

/** Options whose state is inferred from the schemas alone, so that an untyped tool or agent does not widen it. */
export type InferringState<Options, Session, Person> = Omit<Options, "state"> & {
  state?: { session?: StateSchema<Session>; person?: StateSchema<Person> };
};

/** The state of a gateway that has no schemas. */
export const NO_STATE: State = Object.defineProperties({} as State, {
  session: { get: () => noSchema("session") },
  person: { get: () => noSchema("person") },
});

export function noSchema(scope: Scope): never {
  throw new HawserError(
    "bad-input",
    `There is no state.${scope}. Give createGateway a schema: { state: { ${scope} } }.`,
  );
}

const MAX_STATE_BYTES = 64 * 1024;

export function checkSchemas(schemas: unknown): void {
  for (const [scope, schema] of Object.entries(schemas ?? {})) {
    const refuse = (fault: string): never => {
      throw new HawserError("bad-config", `createGateway's state.${scope} ${fault}.`);
    };
    if (scope !== "session" && scope !== "person") refuse('is not known: use "session" or "person"');
    if (schema === undefined) continue;
    if (typeof (schema as StateSchema | null)?.parse !== "function") refuse("must be a zod schema");
    const read = (input: unknown, fault: string): Fields =>
      parse(schema as StateSchema, input, (cause) => refuse(`${fault}: ${cause}`));
    const blank = read({}, "must accept {}, so give each field a default");
    // A change to a Set or a Map does not show in JSON, so it would be lost without an error.
    read(asJson(blank), "is stored as JSON, and must accept its own defaults in that form");
  }
}

/** A working copy of what is stored. A field that the schema no longer has stays in it, so that it is stored again. */
export function readState(schema: StateSchema, scope: Scope, stored: Fields): Fields {
  const copy = structuredClone(stored);
  const value = parse(schema, copy, (cause) => {
    throw new HawserError(
      "bad-input",
      `The stored state.${scope} does not fit its schema, and is kept as it is. Make the schema accept it: ${cause}`,
    );
  });
  // zod gives everyone the same objects from inside a default.
  const own = structuredClone(value);
  restoreUnknownFields(schema as SchemaShape, copy, own);
  return own;
}

/** The value as it would be stored. It throws if that could not be read again. */
export function storableState(schema: StateSchema, scope: Scope, value: unknown): Fields {
  const refuse = (fault: string): never => {
    throw new HawserError("bad-input", `state.${scope} ${fault}`);
  };
  const json = JSON.stringify(value ?? null);
  const bytes = Buffer.byteLength(json);
  if (bytes > MAX_STATE_BYTES) refuse(`has ${count(bytes)} bytes, and the limit is ${MAX_STATE_BYTES / 1024} KiB.`);
  parse(schema, JSON.parse(json), (cause) => refuse(`does not fit its schema, as JSON: ${cause}`));
  return JSON.parse(json) as Fields;
}

function parse(schema: StateSchema, input: unknown, refuse: (cause: string) => never): Fields {
  let value: unknown;
  try {
    value = schema.parse(input);
  } catch (error) {
    const { issues } = error as Partial<z.ZodError>;
    refuse(excerpt(Array.isArray(issues) ? z.prettifyError({ issues }) : messageOf(error), 400));
  }
  return isFields(value) ? value : refuse("it is not an object");
}

/** The parts of a zod schema's definition that lead to its children. */
interface SchemaShape {
  def?: {
    type?: string;
    shape?: Record<string, SchemaShape | undefined>;
    innerType?: SchemaShape;
    element?: SchemaShape;
    valueType?: SchemaShape;
  };
}

function restoreUnknownFields(schema: SchemaShape | undefined, stored: unknown, parsed: unknown): void {
  const { type, shape, innerType, element, valueType } = schema?.def ?? {};
  if (innerType) return restoreUnknownFields(innerType, stored, parsed);
  // A `preprocess` or a `transform` is the host's own migration, and what it leaves out is meant to go.
  if (type === "pipe" || typeof stored !== "object" || typeof parsed !== "object" || !stored || !parsed) return;
  for (const [name, value] of Object.entries(stored)) {
    if (!Object.hasOwn(parsed, name)) setOwn(parsed as Fields, name, value);
    else restoreUnknownFields(shape?.[name] ?? element ?? valueType, value, (parsed as Fields)[name]);
  }
}
