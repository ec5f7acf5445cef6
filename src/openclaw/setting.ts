import type { z } from "zod";
import { asSchemaExpects } from "../config/plain-values.ts";
import { isObject } from "../store/files/json.ts";

/** Something that was left out or changed, by its place in OpenClaw's files. It never quotes a secret. */
export interface Note {
  path: string;
  why: string;
}

/** A value in one of OpenClaw's files, present or not. It remembers what was read, so that the rest can be listed. */
export class Setting {
  readonly #children = new Map<string, Setting>();
  #isRead = false;

  constructor(
    readonly value: unknown,
    readonly path: string,
    private readonly notes: Note[],
  ) {}

  get exists(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get(...keys: string[]): Setting {
    return keys.reduce<Setting>((parent, key) => parent.#child(key), this);
  }

  /** The first that exists. The others count as read, since OpenClaw passes over them too. */
  or(...others: Setting[]): Setting {
    const all = [this, ...others];
    const chosen = all.find(({ exists }) => exists) ?? this;
    for (const other of all) if (other !== chosen && !isObject(other.value)) other.read();
    return chosen;
  }

  entries(): [key: string, value: Setting][] {
    if (!isObject(this.value)) return [];
    const keys = Object.keys(this.value);
    if (keys.length === 0) this.read();
    return keys.map((key) => [key, this.#child(key)]);
  }

  /** One value counts as a list of one. */
  items(): Setting[] {
    if (!Array.isArray(this.value)) return this.exists ? [this] : [];
    if (this.value.length === 0) this.read();
    return this.value.map((_, index) => this.#child(String(index)));
  }

  /** The same list, with fewer items. */
  only(isKept: (item: Setting) => boolean): Setting {
    const kept = this.items().filter(isKept);
    return new Setting(
      kept.map(({ value }) => value),
      this.path,
      this.notes,
    );
  }

  read(): unknown {
    this.#isRead = true;
    return this.value;
  }

  text(): string | undefined {
    const isText = ["string", "number", "boolean"].includes(typeof this.value);
    return (isText && String(this.read()).trim()) || undefined;
  }

  word(): string | undefined {
    return this.text()?.toLowerCase();
  }

  /** An agent's id, as OpenClaw spells it in keys and folders. */
  agentId(): string | undefined {
    return asName(this.word() ?? "");
  }

  flag(): boolean | undefined {
    const word = this.word();
    return word === "true" || word === "false" ? word === "true" : undefined;
  }

  /** A switch that cannot be read counts as off, since on may let people in. */
  get isOff(): boolean {
    if (this.exists && this.flag() === undefined) this.note("expected true or false, so it counts as false");
    return this.exists && this.flag() !== true;
  }

  note(why: string): undefined {
    this.read();
    if (!this.notes.some((note) => note.path === this.path && note.why === why))
      this.notes.push({ path: this.path, why });
    return undefined;
  }

  /** As much of it as `schema` takes. A `${VARIABLE}` is kept unchecked, and each value refused is noted. */
  as<Schema extends z.ZodType>(schema: Schema): z.input<Schema> | undefined {
    if (!this.exists) return undefined;
    const plain = asSchemaExpects(schema, this.#knownParts(schema));
    const isVariable = (path: PropertyKey[]): boolean => {
      const value = path.reduce((parent, key) => (parent as Record<PropertyKey, unknown> | undefined)?.[key], plain);
      return typeof value === "string" && hasVariable(value);
    };
    const issue = schema.safeParse(plain).error?.issues.find(({ path }) => !isVariable(path));
    return issue ? this.note([...issue.path, issue.message].join(": ")) : (plain as z.input<Schema>);
  }

  /** The paths of what nothing has read, each as high up as possible. */
  unread(): string[] {
    if (this.#isRead || !this.exists) return [];
    if (this.#children.size === 0) return [this.path];
    const children = Array.isArray(this.value) ? this.items() : this.entries().map(([, child]) => child);
    return typeof this.value === "object" ? children.flatMap((child) => child.unread()) : [this.path];
  }

  #knownParts(schema: z.core.$ZodType): unknown {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    if ("innerType" in def) return this.#knownParts(def.innerType);
    if (def.type === "array" && Array.isArray(this.value))
      return this.items().flatMap((item) => item.as(def.element as z.ZodType) ?? []);
    if (def.type !== "object" || !isObject(this.value)) return this.read();
    const known = this.entries().filter(([key]) => Object.hasOwn(def.shape, key));
    return definedIn(Object.fromEntries(known.map(([key, child]) => [key, child.as(def.shape[key] as z.ZodType)])));
  }

  #child(key: string): Setting {
    const { value, path } = this;
    const has = typeof value === "object" && value !== null && Object.hasOwn(value, key);
    const place = Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
    const child =
      this.#children.get(key) ??
      new Setting(has ? (value as Record<string, unknown>)[key] : undefined, place, this.notes);
    this.#children.set(key, child);
    return child;
  }
}

const VARIABLE = /(?<!\$)\$\{([A-Z_][A-Z\d_]*)\}/g;

export function variablesIn(text: string): string[] {
  return Array.from(text.matchAll(VARIABLE), ([, name]) => name!);
}

export function hasVariable(text: string): boolean {
  return variablesIn(text).length > 0;
}

/** For text from a file in which OpenClaw expands no variables. */
export function withoutVariables(text: string): string {
  return text.replace(/\$\{[A-Z_][A-Z\d_]*\}|^\$\{\w+\}$/g, (variable) => `$${variable}`);
}

export function definedIn<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}

/** Undefined if no field is set, so that the config has no empty sections. */
export function section<Fields extends object>(fields: Fields): Fields | undefined {
  return Object.keys(definedIn(fields)).length > 0 ? definedIn(fields) : undefined;
}

/** Text made into a name that the config takes. Undefined if too little is left of it. */
export function asName(text: string): string | undefined {
  const words =
    text
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .match(/[\w.]+/g) ?? [];
  return /[A-Za-z\d].{0,59}/.exec(words.join("-"))?.[0];
}
