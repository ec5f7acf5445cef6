import { patchRow, type Row, type RowPatch } from "../../sessions/row.ts";
import type { Change } from "../port.ts";
import { storableJson } from "../unstorable.ts";

// PostgreSQL's text and jsonb cannot hold NUL or half a surrogate pair, which JSON writes as \uXXXX. In the database
// this noncharacter stands for that `\u`, and is itself escaped in the same way.
const ESCAPE = "\uFDD0";
const UNSTORABLE = /\\\\|\\u(0000|d[89a-f]..)|\uFDD0/g;

export function encode(value: unknown): string {
  return storableJson(value).replace(UNSTORABLE, (match, digits?: string) =>
    match === "\\\\" ? match : ESCAPE + (digits ?? "fdd0"),
  );
}

export function decode<Value>(json: string): Value {
  return JSON.parse(json.replaceAll(ESCAPE, "\\u")) as Value;
}

/** A change as the routine `apply` takes it. Entries and bodies go as JSON text, which the database never looks into. */
export function wireChange(change: Change): object {
  return {
    ...change,
    sessions: change.sessions?.map((session) => ({
      ...session,
      expect: session.expect && splitPatch(session.expect),
      patch: session.patch && splitPatch(session.patch),
    })),
    transcripts: change.transcripts?.map((transcript) =>
      "append" in transcript
        ? { name: transcript.name, append: transcript.append.map((entry) => storableJson(entry)) }
        : transcript,
    ),
    enqueue: change.enqueue?.map((item) => ({ ...item, body: storableJson(item.body ?? null) })),
    records: change.records?.map((record) => ({ ...record, value: record.value ?? null })),
  };
}

function splitPatch(patch: RowPatch): { present: Row; absent: string[] } {
  return {
    present: patchRow(undefined, patch),
    absent: Object.keys(patch).filter((field) => patch[field as keyof Row] === null),
  };
}
